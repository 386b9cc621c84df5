/* The lives of blocks, in a made-up runtime whose objects all have one size. */
#include "common/record/runtimes/objects.h"

#include "common/base/clock.h"
#include "tests/support/unit.h"

enum {
	OBJECT = 0x10000,
	MAX_LIVES = 8192,
};

static struct {
	uint64_t epoch;
	uint64_t object_size;
	bool is_fresh;
	bool collects_under_reads;
} fake;

static struct {
	struct evlist *kernel_events;
	struct output output;
	struct runtime_ops ops;
	struct runtime *runtime;
	struct runtime_objects objects;
	uint32_t nr_layouts;
	size_t nr_lives;
	struct life {
		uint64_t vaddr, size, start_ns, end_ns;
	} lives[MAX_LIVES];
} bench;

static bool may_hold(const void *vm UNUSED, uint64_t vaddr UNUSED)
{
	return true;
}

static bool read_epoch(const void *vm UNUSED, struct remote_cursor *remote UNUSED, uint64_t *epoch)
{
	*epoch = fake.epoch;
	return true;
}

static bool find_object(const void *vm UNUSED, void *scratch UNUSED, struct remote_cursor *remote,
			const struct thread_state *thread_state UNUSED, uint64_t vaddr,
			struct heap_object *object)
{
	remote->reads_left--;
	fake.epoch += fake.collects_under_reads;
	*object = (struct heap_object){ ROUND_DOWN(vaddr, fake.object_size), fake.object_size,
					.is_fresh = fake.is_fresh };
	return true;
}

static struct error *note_life(void *ctx UNUSED, const struct record *record)
{
	const struct sample *sample = &record->sample;
	struct block_payload block;
	struct time_payload span;
	if (record->event == bench.output.own[OWN_HEAP_BLOCK]) {
		require(block_payload__decode(sample, &block) && bench.nr_lives < MAX_LIVES);
		bench.lives[bench.nr_lives++] =
			(struct life){ sample->vaddr, block.size, block.allocated_ns, UINT64_MAX };
		return NULL;
	}
	require(time_payload__decode(sample, &span));
	for (struct life *life = bench.lives; life < bench.lives + bench.nr_lives; life++)
		if (life->vaddr == sample->vaddr && life->start_ns == span.start_ns)
			life->end_ns = span.end_ns;
	return NULL;
}

/* Later than any time that was taken before. */
static uint64_t now(void)
{
	uint64_t start_ns = clock__now_ns(), now_ns;
	while ((now_ns = clock__now_ns()) == start_ns)
		continue;
	while (clock__now_ns() == now_ns)
		continue;
	return now_ns;
}

static void start(bool moves_objects)
{
	memset(&bench, 0, sizeof(bench));
	fake = (__typeof__(fake)){ .epoch = 1, .object_size = 32 };
	bench.kernel_events = evlist__new();
	assert_ok(output__init(&bench.output, bench.kernel_events));
	bench.output.client = (struct record_sink){ note_life, NULL };
	bench.ops = (struct runtime_ops){ .moves_objects = moves_objects,
					  .scratch_size = 1,
					  .may_hold = may_hold,
					  .read_epoch = read_epoch,
					  .find_object = find_object };
	bench.runtime = runtime__new(&bench.ops, 1, 0);
	runtime_objects__init(&bench.objects, bench.runtime, &bench.output, &bench.nr_layouts,
			      now());
}

static void finish(void)
{
	runtime_objects__exit(&bench.objects);
	runtime__release(bench.runtime);
	output__exit(&bench.output);
	evlist__free(bench.kernel_events);
}

static void note(uint64_t time_ns, uint64_t vaddr, const struct paused_reads *paused_reads)
{
	struct thread_state thread_state = { &(struct sample){ .time_ns = time_ns },
					     .paused_reads = paused_reads };
	runtime_objects__note(&bench.objects, &thread_state, vaddr);
}

/* As a prober does. Returns the tick's time. */
static uint64_t tick(uint64_t vaddr, struct paused_reads *paused_reads)
{
	struct sample sample = { .time_ns = now() };
	struct finder *finder = finder__new(bench.runtime, false);
	finder__look(finder, &(struct thread_state){ .sample = &sample }, &vaddr, 1, paused_reads);
	finder__free(finder);
	return sample.time_ns;
}

/* The size of the block that names an access, or 0. */
static uint64_t size_at(uint64_t vaddr, uint64_t time_ns)
{
	uint64_t size = 0;
	for (const struct life *life = bench.lives; life < bench.lives + bench.nr_lives; life++) {
		if (vaddr - life->vaddr < life->size && life->start_ns <= time_ns &&
		    time_ns <= life->end_ns) {
			assert_int_equal(size, 0);
			size = life->size;
		}
	}
	return size;
}

TEST(a_block_covers_its_epoch_and_no_time_near_a_collection)
{
	start(true);
	struct paused_reads paused_reads[3];
	uint64_t early_hit = now();
	uint64_t first = tick(OBJECT, &paused_reads[0]);
	uint64_t hit = now();
	uint64_t second = tick(OBJECT, &paused_reads[1]);
	uint64_t doubtful_hit = now();
	fake.epoch++;
	fake.object_size = 64;
	uint64_t third = tick(OBJECT, &paused_reads[2]);

	note(early_hit, OBJECT, NULL);
	assert_int_equal(bench.nr_lives, 0);
	note(first, OBJECT, &paused_reads[0]);
	note(hit, OBJECT, NULL);
	note(second, OBJECT, &paused_reads[1]);
	note(doubtful_hit, OBJECT, NULL);
	assert_int_equal(size_at(OBJECT, doubtful_hit), 0);
	note(third, OBJECT, &paused_reads[2]);
	assert_int_equal(bench.nr_lives, 2);
	assert_int_equal(size_at(OBJECT, early_hit), 32);
	assert_int_equal(size_at(OBJECT, second), 32);
	assert_int_equal(size_at(OBJECT, doubtful_hit), 0);
	assert_int_equal(size_at(OBJECT, third), 64);
	finish();
}

TEST(the_writer_names_an_object_only_if_no_collection_came_between)
{
	start(true);
	uint64_t first = now(), second = now();
	note(first, OBJECT, NULL);
	assert_int_equal(size_at(OBJECT, first), 32);
	fake.collects_under_reads = true;
	note(second, 2 * OBJECT, NULL);
	assert_int_equal(size_at(2 * OBJECT, second), 0);
	finish();
}

TEST(a_fresh_object_needs_a_second_sample)
{
	start(true);
	fake.is_fresh = true;
	uint64_t first = now();
	note(first, OBJECT, NULL);
	note(first, OBJECT + 8, NULL);
	assert_int_equal(bench.nr_lives, 0);
	note(now(), OBJECT, NULL);
	assert_int_equal(size_at(OBJECT, first), 32);
	finish();
}

TEST(a_slot_outlives_collections_until_it_is_something_else)
{
	start(false);
	struct paused_reads paused_reads;
	uint64_t times[3];
	for (size_t i = 0; i < ARRAY_SIZE(times); i++) {
		fake.epoch++;
		fake.object_size = i < 2 ? 32 : 64;
		times[i] = tick(OBJECT + 40, &paused_reads);
		note(times[i], OBJECT + 40, &paused_reads);
	}
	assert_int_equal(bench.nr_lives, 2);
	assert_int_equal(size_at(OBJECT + 40, times[1]), 32);
	assert_int_equal(size_at(OBJECT + 40, times[2]), 64);

	uint64_t last = tick(OBJECT, &paused_reads);
	paused_reads.objects[0] = (struct heap_object){ OBJECT, 8192, .is_vacant = true };
	note(last, OBJECT, &paused_reads);
	assert_int_equal(size_at(OBJECT, last), 0);
	finish();
}

TEST(the_blocks_that_are_remembered_are_bounded)
{
	start(true);
	struct paused_reads paused_reads;
	const uint64_t count = 5000;
	for (uint64_t i = 0; i <= count; i++) {
		uint64_t vaddr = OBJECT + i % count * fake.object_size;
		uint64_t time_ns = tick(vaddr, &paused_reads);
		note(time_ns, vaddr, &paused_reads);
		assert_int_equal(size_at(vaddr, time_ns), 32);
	}
	assert_true(bench.objects.blocks.len < count / 2);
	finish();
}

RUN_TESTS(cmocka_unit_test(a_block_covers_its_epoch_and_no_time_near_a_collection),
	  cmocka_unit_test(the_writer_names_an_object_only_if_no_collection_came_between),
	  cmocka_unit_test(a_fresh_object_needs_a_second_sample),
	  cmocka_unit_test(a_slot_outlives_collections_until_it_is_something_else),
	  cmocka_unit_test(the_blocks_that_are_remembered_are_bounded))
