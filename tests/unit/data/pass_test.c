/* What each order promises, on files large enough to be read ahead and to keep an inflated copy. */
#include "common/data/reader.h"
#include "common/event/data_src.h"
#include "common/event/payload.h"
#include "tests/support/random.h"
#include "tests/support/recording.h"
#include "tests/support/scratch_folder.h"

enum {
	NR_SEEDS = 6,
	NR_CPUS = 7,
	NR_RECORDS = 80000,
	LONGEST_CHUNK = 3000,
};

/*
 * A sample's latency is the number of sideband records that are earlier than it. Those at odd times
 * are on a line that is seen to move only near time 1000.
 */
static void add_record(struct recording *recording, uint64_t time_ns, uint64_t period)
{
	struct event *const *events = recording->evlist->events.items;
	struct sample sample = {
		.time_ns = time_ns,
		.latency = (time_ns - 1) / period,
		.vaddr = time_ns % 2 ? 0x1000 : 0x2000,
		.data_src = time_ns >= 1001 && time_ns <= 1003 && time_ns % 2
				    ? DATA_SRC_TRANSFER_BITS
				    : 0,
	};
	if (time_ns % period)
		recording__add_sample(recording, events[0], sample);
	else if (time_ns / period % 2)
		recording__add_sample(recording, events[1], sample);
	else
		recording__add(recording,
			       (struct record){ .kind = RECORD_FORK, .time_ns = time_ns });
}

static void write_shuffled(uint64_t seed)
{
	struct rng rng = { .seed = seed };
	uint64_t period = 2 + rng__below(&rng, seed % 3 ? NR_RECORDS / 4 : 50);
	AUTO(recording) *recording = recording__new();
	recording__add_event(recording, "loads", MEMORY_SAMPLE);
	recording__add_event(recording, EVENT_HEAP_BLOCK, PAYLOAD_SAMPLE | PERF_SAMPLE_WEIGHT);

	uint64_t next_ns[NR_CPUS];
	for (int cpu = 0; cpu < NR_CPUS; cpu++)
		next_ns[cpu] = 1 + cpu;
	for (size_t left = NR_RECORDS; left;) {
		uint64_t *time_ns = &next_ns[rng__below(&rng, NR_CPUS)];
		for (size_t chunk = rng__below(&rng, LONGEST_CHUNK);
		     chunk && *time_ns <= NR_RECORDS; chunk--, left--, *time_ns += NR_CPUS)
			add_record(recording, *time_ns, period);
	}
	struct writer_options options = { "perf.data", .compression_level = seed % 2 };
	assert_ok(recording__save(recording, &options));
}

struct seen {
	enum read_order order;
	uint64_t nr_records;
	uint64_t nr_sideband;
	uint64_t nr_at_odd_times;
	double progress;
};

static struct error *check_record(void *ctx, const struct record *record)
{
	struct seen *seen = ctx;
	if (!record->event)
		return NULL;
	seen->nr_records++;
	if (seen->order == ORDER_TIME)
		assert_int_equal(record->time_ns, seen->nr_records);
	if (record->kind == RECORD_SAMPLE)
		assert_int_equal(record->sample.latency, seen->nr_sideband);
	if (record->kind == RECORD_FORK || record->event->is_recorder_note)
		seen->nr_sideband++;
	else
		seen->nr_at_odd_times += record->time_ns % 2;
	return NULL;
}

static void check_progress(void *ctx, double fraction)
{
	struct seen *seen = ctx;
	assert_true(fraction > seen->progress && fraction <= 1);
	seen->progress = fraction;
}

static struct seen read_checked(struct reader *reader, struct read_options options)
{
	struct seen seen = { .order = options.order };
	options.progress = check_progress;
	options.progress_ctx = &seen;
	assert_ok(reader__read(reader, &options, &(struct record_sink){ check_record, &seen }));
	assert_true(seen.progress > 0);
	return seen;
}

TEST(every_pass_puts_samples_between_the_right_sideband_records)
{
	for (uint64_t seed = 1; seed <= NR_SEEDS; seed++) {
		write_shuffled(seed);
		AUTO(reader) *reader = NULL;
		assert_ok(reader__open("perf.data", false, &reader));
		struct read_options options = { .order = ORDER_TIME };
		assert_int_equal(read_checked(reader, options).nr_records, NR_RECORDS);
		options.order = ORDER_SIDEBAND;
		struct seen all = read_checked(reader, options);
		assert_int_equal(all.nr_records, NR_RECORDS);
		options.moved_only = true;
		assert_int_equal(read_checked(reader, options).nr_records,
				 all.nr_sideband + all.nr_at_odd_times);
	}
}

static struct error *count_record(void *ctx, const struct record *record)
{
	*(uint64_t *)ctx += record->event != NULL;
	return NULL;
}

TEST(two_reads_at_once_each_get_every_record)
{
	write_shuffled(1);
	AUTO(reader) *reader = NULL;
	assert_ok(reader__open("perf.data", false, &reader));
	struct seen seen = { .order = ORDER_TIME };
	uint64_t count = 0;
	struct reading first = { { .order = ORDER_TIME }, { check_record, &seen } };
	struct reading second = { { .order = ORDER_SIDEBAND }, { count_record, &count } };
	assert_ok(reader__read_both(reader, &first, &second));
	assert_int_equal(seen.nr_records, NR_RECORDS);
	assert_int_equal(count, NR_RECORDS);
}

static struct error *refuse(void *ctx UNUSED, const struct record *record)
{
	return record->kind == RECORD_SAMPLE ? error__new("refused") : NULL;
}

TEST(a_pass_can_be_stopped_and_a_file_that_shrinks_is_an_error)
{
	write_shuffled(2);
	AUTO(reader) *reader = NULL;
	assert_ok(reader__open("perf.data", false, &reader));
	const struct read_options options = { .order = ORDER_TIME };
	assert_fails(reader__read(reader, &options, &(struct record_sink){ refuse, NULL }),
		     "refused");

	assert_int_equal(truncate("perf.data", 1 << 20), 0);
	struct seen seen = { .order = ORDER_TIME };
	assert_fails(reader__read(reader, &options, &(struct record_sink){ check_record, &seen }),
		     "changed while it was being read");
}

RUN_TESTS(scratch_test(every_pass_puts_samples_between_the_right_sideband_records),
	  scratch_test(two_reads_at_once_each_get_every_record),
	  scratch_test(a_pass_can_be_stopped_and_a_file_that_shrinks_is_an_error))
