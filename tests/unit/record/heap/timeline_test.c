/* Plays the library's part on a channel, and checks what the recorder makes of it. */
#include "common/record/heap/timeline.h"

#include <sys/mman.h>

#include "tests/support/unit.h"

#define BLOCK UINT64_C(0x10000)

enum {
	/* Above the kernel's limit, so no such thread is alive. */
	DEAD_PID = 1 << 23,
	REPORTS_PER_CHUNK = CHANNEL_CHUNK_SIZE / sizeof(struct heap_report),
};

struct thread_end {
	struct channel *channel;
	struct channel_slot *slot;
};

static struct registry registry;
static struct heap_ledger ledger;
static struct timeline *timeline;

static int set_up(void **state UNUSED)
{
	registry__init(&registry, &(struct channel_settings){ 0 });
	ledger = (struct heap_ledger){ .max_blocks = SIZE_MAX };
	timeline = timeline__new(&ledger);
	return 0;
}

static int tear_down(void **state UNUSED)
{
	timeline__free(timeline);
	registry__exit(&registry);
	return 0;
}

static struct member *start_process(struct image_facts image)
{
	struct channel *channel = mmap(NULL, sizeof(*channel), PROT_READ | PROT_WRITE,
				       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	require(channel != MAP_FAILED);
	struct member *member = member__new(image, channel);
	registry__add(&registry, member);
	return member;
}

static struct thread_end start_thread(const struct member *member, int32_t tid)
{
	struct channel *channel = member->channel;
	uint32_t index = channel->nr_slots_used++;
	channel->slots[index].facts =
		(struct thread_facts){ .tid = tid, .stamp = member->image.stamp };
	channel->slot_states[index] = SLOT_READY;
	return (struct thread_end){ channel, &channel->slots[index] };
}

static struct thread_end start_dead_process(void)
{
	return start_thread(start_process((struct image_facts){ .stamp = 1, .pid = DEAD_PID }),
			    DEAD_PID);
}

static void report(struct thread_end thread, enum report_kind kind, uint64_t stamp, uint64_t size)
{
	struct heap_report *room =
		channel_log__reserve(&thread.slot->heap, thread.channel, sizeof(*room));
	require(room);
	*room = (struct heap_report){ .stamp = stamp, .kind = kind, .block = { BLOCK, size } };
	channel_log__publish(&thread.slot->heap);
}

static void run_round(void)
{
	registry__find_ended(&registry);
	registry__update(&registry);
	timeline__collect(timeline, &registry);
	timeline__end_round(timeline, &registry);
	registry__dismiss_ended(&registry);
}

/* The size of the block that the process has at that moment, or 0. */
static uint64_t size_at(int32_t pid, uint64_t stamp)
{
	timeline__advance(timeline, stamp);
	const struct traced_image *image = timeline__find_image(timeline, pid);
	const struct heap_block *block = image ? heap__find(image->heap, BLOCK, stamp) : NULL;
	return block ? block->size : 0;
}

TEST(the_logs_of_threads_are_merged_by_time)
{
	const struct member *member =
		start_process((struct image_facts){ .stamp = 1, .pid = DEAD_PID });
	struct thread_end slots[5];
	for (size_t i = 0; i < ARRAY_SIZE(slots); i++)
		slots[i] = start_thread(member, DEAD_PID + (int32_t)i);
	const uint64_t nr_blocks = 5 * REPORTS_PER_CHUNK;
	for (uint64_t i = 1; i <= nr_blocks; i++) {
		report(slots[i % 5], REPORT_ALLOCATED, 2 * i, i);
		report(slots[i * 3 % 5], REPORT_FREED, 2 * i + 1, 2 * i + 1);
	}
	run_round();
	for (uint64_t i = 1; i <= nr_blocks; i++) {
		assert_int_equal(size_at(DEAD_PID, 2 * i), i);
		assert_int_equal(size_at(DEAD_PID, 2 * i + 1), 0);
	}
}

TEST(a_fork_inherits_and_an_exec_forgets)
{
	const int32_t child = DEAD_PID + 1;
	struct thread_end parent = start_dead_process();
	report(parent, REPORT_ALLOCATED, 2, 32);
	report(parent, REPORT_FREED, 4, 4);
	start_thread(start_process((struct image_facts){ 3, 1, child, DEAD_PID }), child);
	run_round();
	assert_int_equal(size_at(DEAD_PID, 5), 0);
	assert_int_equal(size_at(child, 5), 32);
	timeline__note_exec(timeline, child, 6);
	assert_int_equal(size_at(child, 7), 0);
}

TEST(an_ended_process_gives_back_its_slot_its_chunks_and_its_blocks)
{
	struct thread_end thread = start_dead_process();
	struct channel *channel = thread.channel;
	for (size_t i = 0; i < 3 * REPORTS_PER_CHUNK; i++)
		report(thread, REPORT_ALLOCATED, 2, 32);
	run_round();
	assert_int_equal(channel->slot_states[0], SLOT_FREE);
	for (int i = 0; i < 3; i++)
		assert_in_range(channel__take_chunk(channel), 1, 3);
	assert_int_equal(channel__take_chunk(channel), 4);

	assert_int_equal(size_at(DEAD_PID, 2), 32);
	for (int i = 0; i < 20; i++)
		run_round();
	assert_null(timeline__find_image(timeline, DEAD_PID));
	assert_int_equal(ledger.nr_blocks, 0);
}

TEST(a_process_cannot_claim_the_thread_of_another)
{
	start_thread(start_process((struct image_facts){ .stamp = 1, .pid = DEAD_PID }), gettid());
	run_round();
	timeline__advance(timeline, 2);
	assert_null(timeline__find_thread(timeline, gettid()));
}

/* The sanitizers judge this one too. */
TEST(a_program_that_overwrites_the_channel_does_no_harm)
{
	struct image_facts own_parent = { 9, 9, DEAD_PID, DEAD_PID };
	struct thread_end thread = start_thread(start_process(own_parent), DEAD_PID);
	struct channel *channel = thread.channel;
	struct channel_slot *slot = thread.slot;
	for (uint64_t i = 0; i < REPORTS_PER_CHUNK; i++) {
		struct heap_report *room =
			channel_log__reserve(&slot->heap, channel, sizeof(*room));
		require(room);
		memset(room, (int)(i * 37), sizeof(*room));
		room->stamp = i;
		room->kind = i % 7;
		channel_log__publish(&slot->heap);
	}
	slot->heap.length = UINT64_MAX;
	channel->next_chunk[slot->heap.first_chunk] = UINT32_MAX;
	channel->nr_slots_used = UINT32_MAX;
	channel->free_chunks = UINT64_MAX;
	run_round();
	assert_int_equal(size_at(DEAD_PID, UINT64_MAX), 0);
	assert_int_equal(registry.reporters.len, 0);
}

TEST(stamps_convert_both_ways_between_readings)
{
	struct stamp_clock clock = { 0 };
	vec__push(&clock.readings, (struct clock_reading){ 1000, 100 });
	vec__push(&clock.readings, (struct clock_reading){ 4000, 1100 });
	vec__push(&clock.readings, (struct clock_reading){ 6000, 2100 });
	const struct clock_reading points[] = { { 2500, 600 }, { 5000, 1600 }, { 8000, 3100 } };
	for (size_t i = 0; i < ARRAY_SIZE(points); i++) {
		assert_int_equal(stamp_clock__to_ns(&clock, points[i].stamp), points[i].time_ns);
		assert_int_equal(stamp_clock__to_stamp(&clock, points[i].time_ns), points[i].stamp);
	}
	stamp_clock__exit(&clock);
}

#define ON_CHANNEL(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

RUN_TESTS(ON_CHANNEL(the_logs_of_threads_are_merged_by_time),
	  ON_CHANNEL(a_fork_inherits_and_an_exec_forgets),
	  ON_CHANNEL(an_ended_process_gives_back_its_slot_its_chunks_and_its_blocks),
	  ON_CHANNEL(a_process_cannot_claim_the_thread_of_another),
	  ON_CHANNEL(a_program_that_overwrites_the_channel_does_no_harm),
	  cmocka_unit_test(stamps_convert_both_ways_between_readings))
