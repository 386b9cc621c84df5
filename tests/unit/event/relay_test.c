#include "common/event/relay.h"

#include "tests/support/recording.h"
#include "tests/support/unit.h"

struct seen {
	uint64_t nr_samples;
	uint64_t nr_lost;
	uint64_t nr_names;
};

static struct error *count(void *ctx, const struct record *record)
{
	struct seen *seen = ctx;
	if (record->kind == RECORD_SAMPLE)
		assert_int_equal(record->sample.vaddr, seen->nr_samples++);
	seen->nr_lost += record->kind == RECORD_LOST ? record->nr_lost : 0;
	seen->nr_names += record->kind == RECORD_COMM;
	return NULL;
}

/* Sends that many samples and then a thread's name, before the other side takes any. */
static struct seen relay_samples(uint64_t nr_samples)
{
	static const uint8_t payload[32000];
	AUTO(recording) *recording = recording__new();
	struct event *event = recording__add_event(recording, "ticks", PAYLOAD_SAMPLE);
	for (uint64_t i = 0; i < nr_samples; i++)
		recording__add_sample(
			recording, event,
			(struct sample){ .vaddr = i, .raw = payload, .raw_size = sizeof(payload) });
	recording__add_process(recording, 100, "app");

	AUTO(relay) *relay = relay__new(recording->evlist);
	struct record_sink sink = relay__sink(relay);
	assert_ok(recording__replay(recording, &sink));
	struct seen seen = { 0 };
	assert_ok(relay__forward(relay, &(struct record_sink){ count, &seen }));
	assert_ok(relay__forward(relay, &(struct record_sink){ count, &seen }));
	return seen;
}

TEST(records_arrive_once_and_in_order)
{
	struct seen seen = relay_samples(100);
	assert_int_equal(seen.nr_samples, 100);
	assert_int_equal(seen.nr_lost, 0);
}

TEST(a_full_relay_counts_samples_as_lost_and_keeps_the_rest)
{
	struct seen seen = relay_samples(2200);
	assert_true(seen.nr_lost > 0);
	assert_int_equal(seen.nr_samples + seen.nr_lost, 2200);
	assert_int_equal(seen.nr_names, 1);
}

RUN_TESTS(cmocka_unit_test(records_arrive_once_and_in_order),
	  cmocka_unit_test(a_full_relay_counts_samples_as_lost_and_keeps_the_rest))
