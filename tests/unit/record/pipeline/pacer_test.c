#include "common/record/pipeline/pacer.h"

#include "common/base/clock.h"
#include "common/record/engines/timer.h"
#include "tests/support/unit.h"

#define START_NS NS_PER_SECOND

struct run {
	struct pacer pacer;
	uint64_t now_ns;
	uint64_t ms_at[PACE_BRIEF + 1];
	uint64_t ms_stood_for; /* by the ticks of the usual clock */
};

/* Returns the last pace. */
static enum pace advance(struct run *run, uint64_t ms, bool moving)
{
	enum pace pace = PACE_ANY;
	run->now_ns = run->now_ns ?: START_NS;
	for (uint64_t i = 0; i < ms; i++) {
		pace = pacer__decide(&run->pacer, run->now_ns, false);
		run->ms_at[pace]++;
		run->now_ns += NS_PER_MS;
		if (pace == PACE_OFF)
			continue;
		unsigned int weight = pacer__note_tick(&run->pacer, run->now_ns - 1);
		run->ms_stood_for += weight;
		pacer__note_access(&run->pacer, run->now_ns - 1, moving, moving);
	}
	return pace;
}

TEST(a_quiet_run_slows_down_and_a_move_speeds_it_up)
{
	struct run run = { 0 };
	assert_int_equal(advance(&run, 100, false), PACE_USUAL);
	assert_int_equal(advance(&run, 300, false), PACE_SLOW);
	assert_int_equal(advance(&run, 2, true), PACE_USUAL);
	assert_int_equal(advance(&run, 600, false), PACE_SLOW);
}

/* Weighted ticks are worth the square of their sum over the sum of their squares. */
TEST(a_quiet_run_never_becomes_thin_by_lasting_longer)
{
	const double threads = 2;
	const double enough_ticks = 250;
	struct run run = { 0 };
	advance(&run, enough_ticks / threads, false);
	for (int ms = 0; ms < 1000; ms++) {
		advance(&run, 1, false);
		double time = run.ms_at[PACE_USUAL] + run.ms_at[PACE_SLOW];
		double squares = run.ms_at[PACE_USUAL] +
				 run.ms_at[PACE_SLOW] * TIMER_DEFAULT_HZ / (double)TIMER_SLOW_HZ;
		assert_true(threads * time * time / squares >= enough_ticks);
	}
}

TEST(waiting_for_the_first_tick_costs_nothing)
{
	struct run run = { .now_ns = 100 * NS_PER_SECOND };
	assert_int_equal(pacer__decide(&run.pacer, START_NS, false), PACE_USUAL);
	assert_int_equal(advance(&run, 1000, true), PACE_USUAL);
}

TEST(endless_contention_gets_a_bounded_part_of_the_fast_pace)
{
	struct run run = { 0 };
	advance(&run, 100000, true);
	assert_in_range(run.ms_at[PACE_USUAL], 2000, 2600);
}

TEST(the_ticks_of_bursts_stand_for_the_gaps)
{
	struct run run = { .pacer.bursts.allowed = true };
	advance(&run, 100000, false);
	assert_in_range(run.ms_at[PACE_OFF], 90000, 95000);
	assert_in_range(run.ms_stood_for, 97000, 103000);
}

TEST(a_burst_that_overruns_neither_weighs_more_nor_lengthens_its_gap)
{
	struct run run = { .pacer.bursts.allowed = true };
	advance(&run, 3000, false);
	while (advance(&run, 1, false) != PACE_USUAL)
		continue;
	run.now_ns += NS_PER_SECOND;
	assert_int_equal(pacer__note_tick(&run.pacer, run.now_ns), 1);
	assert_int_equal(advance(&run, 1, false), PACE_OFF);
	assert_true(pacer__deadline_ns(&run.pacer) < run.now_ns + NS_PER_SECOND / 4);
}

TEST(bursts_end_where_switching_clocks_is_slow)
{
	struct run run = { .pacer.bursts.allowed = true };
	advance(&run, 3000, false);
	assert_true(pacer__deadline_ns(&run.pacer) != UINT64_MAX);
	pacer__note_switch(&run.pacer, 50 * NS_PER_MS);
	pacer__note_switch(&run.pacer, 50 * NS_PER_MS);
	assert_int_equal(advance(&run, 1, false), PACE_SLOW);
	assert_int_equal(pacer__note_tick(&run.pacer, run.now_ns), 1);
	assert_true(pacer__deadline_ns(&run.pacer) == UINT64_MAX);
}

TEST(a_machine_on_which_probes_take_long_keeps_to_the_slow_pace)
{
	struct run run = { .pacer.bursts.allowed = true };
	pacer__note_pause(&run.pacer, 5 * NS_PER_MS);
	assert_int_equal(advance(&run, 10, true), PACE_USUAL);
	for (int i = 0; i < 20; i++)
		pacer__note_pause(&run.pacer, NS_PER_MS);
	advance(&run, 5000, true);
	assert_int_equal(run.ms_at[PACE_SLOW], 5000);
	advance(&run, 5000, false);
	assert_in_range(run.ms_at[PACE_OFF], 4000, 4500);
}

TEST(only_a_stream_of_brief_threads_gets_the_fastest_clock)
{
	struct run run = { 0 };
	advance(&run, 10, false);
	pacer__note_exit(&run.pacer, run.now_ns, NS_PER_MS / 10);
	assert_int_equal(advance(&run, 1, false), PACE_USUAL);
	for (int i = 0; i < 10; i++)
		pacer__note_exit(&run.pacer, run.now_ns, NS_PER_MS / 10);
	assert_int_equal(advance(&run, 1, false), PACE_BRIEF);
	assert_int_equal(pacer__decide(&run.pacer, run.now_ns, true), PACE_SLOW);
}

TEST(watchpoints_speed_it_up_only_when_they_catch_two_writers)
{
	struct run run = { 0 };
	advance(&run, 500, false);
	pacer__note_hit(&run.pacer, run.now_ns, 0x1000, 1);
	pacer__note_hit(&run.pacer, run.now_ns, 0x1000, 1);
	assert_int_equal(advance(&run, 1, false), PACE_SLOW);
	pacer__note_hit(&run.pacer, run.now_ns, 0x1000, 2);
	assert_int_equal(advance(&run, 1, false), PACE_USUAL);
}

TEST(a_program_that_follows_a_long_build_is_paced_as_it_would_be_alone)
{
	struct run alone = { .pacer.bursts.allowed = true };
	advance(&alone, 1400, true);

	struct run run = { .pacer.bursts.allowed = true };
	advance(&run, 20000, true);
	while (advance(&run, 1, true) != PACE_OFF)
		continue;
	pacer__restart(&run.pacer, run.now_ns);
	struct run after = { .pacer = run.pacer, .now_ns = run.now_ns + NS_PER_MS };
	assert_int_equal(pacer__note_tick(&after.pacer, after.now_ns), 1);
	advance(&after, 1400, true);
	assert_int_equal(after.ms_at[PACE_USUAL], alone.ms_at[PACE_USUAL]);
	assert_int_equal(after.ms_stood_for, alone.ms_stood_for);
}

RUN_TESTS(cmocka_unit_test(a_program_that_follows_a_long_build_is_paced_as_it_would_be_alone),
	  cmocka_unit_test(a_burst_that_overruns_neither_weighs_more_nor_lengthens_its_gap),
	  cmocka_unit_test(a_quiet_run_slows_down_and_a_move_speeds_it_up),
	  cmocka_unit_test(a_quiet_run_never_becomes_thin_by_lasting_longer),
	  cmocka_unit_test(waiting_for_the_first_tick_costs_nothing),
	  cmocka_unit_test(endless_contention_gets_a_bounded_part_of_the_fast_pace),
	  cmocka_unit_test(the_ticks_of_bursts_stand_for_the_gaps),
	  cmocka_unit_test(bursts_end_where_switching_clocks_is_slow),
	  cmocka_unit_test(a_machine_on_which_probes_take_long_keeps_to_the_slow_pace),
	  cmocka_unit_test(only_a_stream_of_brief_threads_gets_the_fastest_clock),
	  cmocka_unit_test(watchpoints_speed_it_up_only_when_they_catch_two_writers))
