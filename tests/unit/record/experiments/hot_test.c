#include "common/record/experiments/hot.h"

#include "common/base/clock.h"
#include "common/record/pipeline/focus.h"
#include "tests/support/unit.h"

enum {
	LINE = 64,
	READER = 1,
	WRITER = 2,
	SITE = 0x401000,
};

static uint64_t now_ns = NS_PER_SECOND;

/* Returns how often the line turned hot. */
static int use(struct hot_lines *hot, int times, int32_t tid, uint64_t vaddr, bool writes)
{
	struct line_use access = { .key = { 7, vaddr },
				   .vaddr = vaddr,
				   .ip = SITE,
				   .tid = tid,
				   .writes = writes,
				   .moved = writes,
				   .charged = true };
	int turns = 0;
	for (int i = 0; i < times; i++) {
		hot_lines__count_sample(hot, now_ns += NS_PER_US);
		turns += hot_lines__add(hot, &access);
	}
	return turns;
}

TEST(a_line_without_another_writer_is_picked_ever_less_often)
{
	AUTO(hot_lines) *hot = hot_lines__new(LINE, 2);
	struct line_use picked;
	assert_int_equal(use(hot, 50, READER, 0x1008, false), 1);
	require(hot_lines__pick_unexplained(hot, &picked));
	assert_int_equal(picked.vaddr, 0x1008);

	int nr_picks = 0;
	for (int step = 0; step < 200; step++) {
		now_ns += 10 * NS_PER_MS;
		use(hot, 10, READER, 0x1008, false);
		nr_picks += hot_lines__pick_unexplained(hot, &picked);
	}
	/* After 0.1, 0.3, 0.7 and 1.5 seconds. */
	assert_int_equal(nr_picks, 4);
}

TEST(only_another_threads_writes_explain_a_line)
{
	AUTO(hot_lines) *hot = hot_lines__new(LINE, 2);
	struct line_use picked;
	use(hot, 50, READER, 0x1000, false);
	use(hot, 20, WRITER, 0x1020, true);
	assert_false(hot_lines__pick_unexplained(hot, &picked));
	use(hot, 50, WRITER, 0x2000, true);
	require(hot_lines__pick_unexplained(hot, &picked));
	assert_int_equal(picked.vaddr, 0x2000);
}

TEST(a_site_that_ranges_over_cold_lines_gives_a_few_of_them)
{
	AUTO(hot_lines) *hot = hot_lines__new(LINE, 2);
	struct line_use picked;
	int nr_picks = 0;
	for (uint64_t line = 1; line < 1000; line++) {
		assert_int_equal(use(hot, 1, READER, line * LINE, false), 0);
		nr_picks += hot_lines__pick_unexplained(hot, &picked);
	}
	assert_int_equal(nr_picks, 3);
}

static uint64_t pick(struct hot_lines *hot)
{
	struct line_use picked;
	return hot_lines__pick_unexplained(hot, &picked) ? picked.vaddr : 0;
}

TEST(a_sites_line_that_moved_is_picked_first_and_only_once)
{
	AUTO(hot_lines) *hot = hot_lines__new(LINE, 2);
	use(hot, 1, READER, 0x9000, true);
	for (uint64_t line = 1; line < 100; line++)
		use(hot, 1, READER, line * LINE, false);
	assert_int_equal(pick(hot), 0x9000);
	assert_int_equal(pick(hot), 0);
	use(hot, 1, READER, 0xa000, false);
	assert_int_equal(pick(hot), 0xa000);
}

/* Returns how many of the ticks were to have their evidence. */
static int tick(struct focus *focus, int times, int32_t tid, uint64_t vaddr, bool writes)
{
	int wanted = 0;
	for (int i = 0; i < times; i++) {
		struct sample sample = { .ip = SITE + tid,
					 .tid = tid,
					 .time_ns = now_ns += NS_PER_MS };
		wanted += focus__wants_evidence(focus, sample.ip);
		focus__note_access(focus, &sample, (struct memory_key){ 7, vaddr }, writes);
	}
	return wanted;
}

TEST(evidence_thins_out_until_another_thread_writes_the_line)
{
	AUTO(focus) *focus = focus__new(LINE, 2);
	assert_int_equal(tick(focus, 16, READER, 0x1000, false), 16);
	tick(focus, 1, WRITER, 0x1020, false);
	tick(focus, 1, WRITER, 0x2000, true);
	assert_int_equal(tick(focus, 80, READER, 0x1000, false), 5);

	tick(focus, 1, WRITER, 0x1020, true);
	assert_int_equal(tick(focus, 80, READER, 0x1000, false), 80);
}

RUN_TESTS(cmocka_unit_test(a_line_without_another_writer_is_picked_ever_less_often),
	  cmocka_unit_test(only_another_threads_writes_explain_a_line),
	  cmocka_unit_test(a_site_that_ranges_over_cold_lines_gives_a_few_of_them),
	  cmocka_unit_test(a_sites_line_that_moved_is_picked_first_and_only_once),
	  cmocka_unit_test(evidence_thins_out_until_another_thread_writes_the_line))
