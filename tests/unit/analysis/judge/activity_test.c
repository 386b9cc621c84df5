#include "tests/unit/analysis/judge/ticking.h"

TEST(only_ticks_beside_another_cpus_are_parallel)
{
	AUTO_TICKING ticking = { 0 };
	for (uint64_t ms = 0; ms < 100; ms++) {
		ticking__add(&ticking, (struct step){ .us = 1000 * ms });
		if (ms < 10)
			ticking__add(&ticking, (struct step){ .us = 1000 * ms + 500, .thread = 1 });
	}
	ticking__finish(&ticking);
	assert_int_equal(ticking.activity.nr_parallel, 10 + 12);
	assert_int_equal(ticking.activity.busiest_cpu_ns, 100 * NS_PER_MS);
}

TEST(ticks_of_unequal_weight_tell_less_than_their_number)
{
	struct tick ticks[101];
	for (size_t i = 0; i < ARRAY_SIZE(ticks); i++)
		ticks[i] = (struct tick){ .time_ns = i, .period_ns = (i ? 1 : 100) * NS_PER_MS };
	CLEANUP(activity__exit)
	struct activity activity = activity__measure(ticks, ARRAY_SIZE(ticks));
	assert_float_equal(activity.nr_effective, 4, 0.1);
}

TEST(a_bursts_ticks_are_as_close_as_their_clock_and_not_their_weight)
{
	static const uint64_t times_ms[] = { 100, 101, 105 };
	struct tick ticks[ARRAY_SIZE(times_ms)];
	for (size_t i = 0; i < ARRAY_SIZE(ticks); i++)
		ticks[i] = (struct tick){ .time_ns = times_ms[i] * NS_PER_MS,
					  .period_ns = 16 * NS_PER_MS,
					  .clock_ns = NS_PER_MS };
	CLEANUP(activity__exit)
	struct activity activity = activity__measure(ticks, ARRAY_SIZE(ticks));
	assert_true(activity.ticks.items[1].unbroken);
	assert_false(activity.ticks.items[2].unbroken);
}

TEST(the_time_share_is_that_of_the_phase_in_which_the_line_is_used)
{
	AUTO_TICKING ticking = { 0 };
	for (uint64_t ms = 0; ms < 1000; ms++)
		ticking__add(&ticking, (struct step){ .us = 1000 * ms, .word = ms < 100 ? 0 : -1 });
	ticking__finish(&ticking);
	assert_float_equal(line__time_share(&ticking.line, &ticking.facts), 0.99, 0.001);
}

RUN_TESTS(cmocka_unit_test(a_bursts_ticks_are_as_close_as_their_clock_and_not_their_weight),
	  cmocka_unit_test(only_ticks_beside_another_cpus_are_parallel),
	  cmocka_unit_test(ticks_of_unequal_weight_tell_less_than_their_number),
	  cmocka_unit_test(the_time_share_is_that_of_the_phase_in_which_the_line_is_used))
