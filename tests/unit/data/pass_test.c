/* What each order promises, on files large enough to be read ahead and to keep an inflated copy. */
#include "common/data/reader.h"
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

/* A sample's latency is the number of sideband records that are earlier than it. */
static void add_record(struct recording *recording, uint64_t time_ns, uint64_t period)
{
	struct event *const *events = recording->evlist->events.items;
	struct sample sample = {
		.time_ns = time_ns,
		.vaddr =
			hash__pair(time_ns, 0), /* or the file would shrink too well to be copied */
		.latency = (time_ns - 1) / period,
	};
	if (time_ns % period)
		recording__add_sample(recording, events[0], sample);
	else if (time_ns / period % 2)
		recording__add_sample(recording, events[1], sample);
	else
		recording__add(recording,
			       (struct record){ .kind = RECORD_FORK, .time_ns = time_ns });
}

static void write_with_period(uint64_t seed, uint64_t period)
{
	struct rng rng = { .seed = seed };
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

static void write_shuffled(uint64_t seed)
{
	struct rng rng = { .seed = seed };
	write_with_period(seed, 2 + rng__below(&rng, seed % 3 ? NR_RECORDS / 4 : 50));
}

struct seen {
	uint64_t nr_records;
	uint64_t nr_sideband;
	uint64_t nr_early;
	uint64_t latest_ns; /* of the records that must wait for their turn */
	bool (*may_overtake)(void *ctx, const struct record *sample);
	double progress;
	uint64_t nr_taken; /* by shards */
};

static struct error *check_record(void *ctx, const struct record *record)
{
	struct seen *seen = ctx;
	if (!record->event)
		return NULL;
	seen->nr_early += record->time_ns > ++seen->nr_records;
	if (record->kind == RECORD_SAMPLE)
		assert_int_equal(record->sample.latency, seen->nr_sideband);
	if (record->kind == RECORD_FORK || record->event->is_recorder_note)
		seen->nr_sideband++;
	else if (seen->may_overtake && seen->may_overtake(NULL, record))
		return NULL;
	assert_true(record->time_ns > seen->latest_ns);
	seen->latest_ns = record->time_ns;
	return NULL;
}

static bool is_at_odd_time(void *ctx UNUSED, const struct record *sample)
{
	return sample->time_ns % 2;
}

struct shard {
	struct seen *seen;
	uint64_t nr_sideband; /* when it was opened */
	uint64_t nr_taken;
	uint64_t nr_misplaced;
};

static void *open_shard(void *ctx)
{
	struct shard *shard = xcalloc(1, sizeof(*shard));
	shard->seen = ctx;
	shard->nr_sideband = shard->seen->nr_sideband;
	return shard;
}

static bool take_at_odd_time(void *ctx, const struct record *record)
{
	struct shard *shard = ctx;
	shard->nr_misplaced += record->sample.latency != shard->nr_sideband;
	shard->nr_taken += is_at_odd_time(NULL, record);
	return is_at_odd_time(NULL, record);
}

static void close_shard(void *ctx)
{
	AUTO_FREE struct shard *shard = ctx;
	assert_int_equal(shard->nr_misplaced, 0);
	assert_int_equal(shard->seen->nr_sideband, shard->nr_sideband);
	shard->seen->nr_taken += shard->nr_taken;
}

static const struct shard_ops shards = { open_shard, take_at_odd_time, close_shard };

static void check_progress(void *ctx, double fraction)
{
	struct seen *seen = ctx;
	assert_true(fraction > seen->progress && fraction <= 1);
	seen->progress = fraction;
}

static struct seen read_checked(struct reader *reader, struct read_options options)
{
	struct seen seen = { .may_overtake = options.may_overtake };
	options.progress = check_progress;
	options.progress_ctx = options.overtake_ctx = &seen;
	assert_ok(reader__read(reader, &options, &(struct record_sink){ check_record, &seen }));
	assert_true(seen.progress > 0);
	return seen;
}

TEST(every_pass_puts_samples_between_the_right_sideband_records)
{
	uint64_t nr_early = 0;
	for (uint64_t seed = 1; seed <= NR_SEEDS; seed++) {
		write_shuffled(seed);
		AUTO(reader) *reader = NULL;
		assert_ok(reader__open("perf.data", false, &reader));
		struct read_options options = { .order = ORDER_TIME };
		struct seen in_order = read_checked(reader, options);
		assert_int_equal(in_order.nr_records, NR_RECORDS);
		assert_int_equal(in_order.nr_early, 0);
		options.may_overtake = is_at_odd_time;
		struct seen mixed = read_checked(reader, options);
		assert_int_equal(mixed.nr_records, NR_RECORDS);
		nr_early += mixed.nr_early;
	}
	assert_true(nr_early > NR_RECORDS / 4);
}

TEST(shards_get_samples_between_the_right_sideband_records_and_the_sink_gets_the_rest)
{
	uint64_t nr_taken[2] = { 0 }; /* from plain and from compressed files */
	for (uint64_t seed = 1; seed <= NR_SEEDS; seed++) {
		write_with_period(seed, NR_RECORDS / 2 - 3001 * seed);
		AUTO(reader) *reader = NULL;
		assert_ok(reader__open("perf.data", false, &reader));
		struct seen seen =
			read_checked(reader, (struct read_options){ .may_overtake = is_at_odd_time,
								    .shards = &shards });
		assert_int_equal(seen.nr_records + seen.nr_taken, NR_RECORDS);
		nr_taken[seed % 2] += seen.nr_taken;
	}
	assert_true(nr_taken[0] > NR_RECORDS / 8 && nr_taken[1] > NR_RECORDS / 8);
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
	struct seen seen = { 0 };
	assert_fails(reader__read(reader, &options, &(struct record_sink){ check_record, &seen }),
		     "changed while it was being read");
}

TEST(a_file_that_shrinks_under_a_batch_is_an_error)
{
	write_with_period(2, NR_RECORDS + 1);
	AUTO(reader) *reader = NULL;
	assert_ok(reader__open("perf.data", false, &reader));
	assert_int_equal(truncate("perf.data", 2 << 20), 0);
	struct seen seen = { .may_overtake = is_at_odd_time };
	const struct read_options options = { .may_overtake = is_at_odd_time,
					      .shards = &shards,
					      .overtake_ctx = &seen };
	assert_fails(reader__read(reader, &options, &(struct record_sink){ check_record, &seen }),
		     "changed while it was being read");
	assert_true(seen.nr_taken > 0);
}

RUN_TESTS(scratch_test(every_pass_puts_samples_between_the_right_sideband_records),
	  scratch_test(
		  shards_get_samples_between_the_right_sideband_records_and_the_sink_gets_the_rest),
	  scratch_test(a_file_that_shrinks_under_a_batch_is_an_error),
	  scratch_test(a_pass_can_be_stopped_and_a_file_that_shrinks_is_an_error))
