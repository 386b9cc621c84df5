#include "c2c/analysis/findings/groups.h"

#include "c2c/analysis/judge/model.h"
#include "tests/unit/analysis/judge/ticking.h"

enum {
	NR_TICKS = 400
};

/* The group of one line that surely moves. Its costs are given in ticks. */
static struct group assess_line(enum verdict verdict, double truly, double falsely, double unclear)
{
	AUTO_TICKING ticking = { 0 };
	for (uint64_t i = 0; i < NR_TICKS; i++)
		ticking__add(&ticking, (struct step){ .us = 500 * i, .thread = i % 2 });
	ticking__finish(&ticking);
	struct judged_access accesses[NR_TICKS] = { 0 };
	struct judged_line line = {
		.line = &ticking.line,
		.accesses = accesses,
		.verdict = verdict,
		.basis = BASIS_COINCIDENCE,
		.probability = 1,
		.support = { .cost = (truly + falsely + unclear) * NS_PER_MS,
			     .events = truly + falsely + unclear,
			     .true_cost = truly * NS_PER_MS,
			     .false_cost = falsely * NS_PER_MS,
			     .certain_cost = (truly + falsely) * NS_PER_MS,
			     .unclear_cost = unclear * NS_PER_MS },
	};
	CLEANUP(groups__exit)
	struct groups groups =
		groups__gather(&(struct judged_lines){ &line, 1, 1 }, &ticking.facts);
	assert_int_equal(groups.len, 1);
	return (struct group){ .verdict = groups.items->verdict,
			       .probability = groups.items->probability };
}

TEST(cost_of_an_unclear_kind_weakens_the_verdict)
{
	assert_true(assess_line(VERDICT_TRUE_SHARING, 40, 0, 0).probability > 0.99);
	assert_float_equal(assess_line(VERDICT_TRUE_SHARING, 20, 0, 20).probability, 0.75, 0.01);
}

TEST(a_false_part_that_may_matter_weakens_the_verdict_that_leaves_it_out)
{
	struct group doubted = assess_line(VERDICT_MIXED, 35, 5, 0);
	assert_int_equal(doubted.verdict, VERDICT_TRUE_SHARING);
	assert_true(doubted.probability < FINDING_PROBABILITY);
	struct group mixed = assess_line(VERDICT_MIXED, 60, 20, 0);
	assert_int_equal(mixed.verdict, VERDICT_MIXED);
	assert_true(mixed.probability > 0.99);
}

RUN_TESTS(cmocka_unit_test(cost_of_an_unclear_kind_weakens_the_verdict),
	  cmocka_unit_test(a_false_part_that_may_matter_weakens_the_verdict_that_leaves_it_out))
