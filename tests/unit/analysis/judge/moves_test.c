#include "tests/unit/analysis/judge/ticking.h"

enum {
	NR_TICKS = 600
};

/* Of a thread that does nothing but read the line, where one probe in `one_in` is like `seen`. */
static double waiting_share(uint64_t one_in, struct step seen)
{
	AUTO_TICKING ticking = { 0 };
	for (uint64_t ms = 0; ms < NR_TICKS; ms++) {
		struct step step = ms % one_in ? (struct step){ 0 } : seen;
		step.us = 1000 * ms;
		ticking__add(&ticking, step);
	}
	ticking__finish(&ticking);
	AUTO_FREE struct measured_cost *costs =
		moves__weigh(&ticking.pool, &ticking.site_probes, &ticking.facts);
	double sum = 0;
	for (size_t i = 0; i < NR_TICKS; i++)
		sum += costs[i].cost + costs[i].unseen_cost;
	return sum / ticking.scale.total_cost;
}

TEST(a_line_that_changes_at_every_read_costs_all_the_time_on_it)
{
	assert_float_equal(waiting_share(1, (struct step){ .nr_changes = 8 }), 1, 0.001);
}

TEST(a_write_every_40_us_costs_a_hot_reader_little)
{
	assert_float_equal(waiting_share(6, (struct step){ .nr_changes = 1 }), 0.004, 0.001);
}

TEST(slow_reads_count_only_where_they_are_too_many_for_noise)
{
	assert_float_equal(waiting_share(50, (struct step){ .nr_slow = 8 }), 0, 0);
	assert_float_equal(waiting_share(2, (struct step){ .nr_slow = 8 }), 0.5, 0.001);
}

RUN_TESTS(cmocka_unit_test(a_line_that_changes_at_every_read_costs_all_the_time_on_it),
	  cmocka_unit_test(a_write_every_40_us_costs_a_hot_reader_little),
	  cmocka_unit_test(slow_reads_count_only_where_they_are_too_many_for_noise))
