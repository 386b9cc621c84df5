#include "c2c/fix/statistics.h"

#include "c2c/fix/comparison.h"
#include "tests/support/unit.h"

static struct interval of_first_numbers(size_t count)
{
	double values[40];
	for (size_t i = 0; i < count; i++)
		values[i] = (double)(count - i);
	return interval__of_median(values, count);
}

/* The ranks are those of the published tables for the sign test at 95%. */
TEST(the_interval_has_the_ranks_of_the_sign_test)
{
	static const int ranks[][3] = { { 6, 1, 6 }, { 9, 2, 8 }, { 12, 3, 10 }, { 40, 14, 27 } };
	for (size_t i = 0; i < ARRAY_SIZE(ranks); i++) {
		struct interval interval = of_first_numbers(ranks[i][0]);
		assert_int_equal(interval.low, ranks[i][1]);
		assert_int_equal(interval.high, ranks[i][2]);
	}
	assert_int_equal(of_first_numbers(9).median, 5);
	assert_false(of_first_numbers(5).is_known);
}

static enum fix_outcome outcome_of(double low, double median, double high)
{
	return interval__outcome((struct interval){ true, median, low, high });
}

TEST(only_an_interval_clear_of_one_and_of_noise_is_a_change)
{
	assert_int_equal(outcome_of(1.1, 1.2, 1.3), OUTCOME_FASTER);
	assert_int_equal(outcome_of(0.5, 0.6, 0.9), OUTCOME_SLOWER);
	assert_int_equal(outcome_of(0.9, 2, 3), OUTCOME_NO_CHANGE);
	assert_int_equal(outcome_of(1.005, 1.01, 1.015), OUTCOME_NO_CHANGE);
	assert_int_equal(interval__outcome((struct interval){ 0 }), OUTCOME_UNMEASURED);
}

RUN_TESTS(cmocka_unit_test(the_interval_has_the_ranks_of_the_sign_test),
	  cmocka_unit_test(only_an_interval_clear_of_one_and_of_noise_is_a_change))
