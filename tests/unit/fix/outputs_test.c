#include "c2c/fix/outputs.h"

#include "tests/support/unit.h"

static void assert_difference(const char *original, const char *changed, const char *expected)
{
	regex_t metric;
	assert_int_equal(regcomp(&metric, "[0-9]+ ops", REG_EXTENDED), 0);
	struct outputs outputs = { .metric = &metric };
	struct arena arena = { 0 };
	outputs__add(&outputs, original, strlen(original), false);
	outputs__add(&outputs, changed, strlen(changed), true);
	const char *difference = outputs__find_difference(&outputs, &arena);
	assert_true(outputs__are_comparable(&outputs));
	if (expected)
		assert_non_null(strstr(difference ?: "", expected));
	else
		assert_null(difference);
	arena__exit(&arena);
	outputs__exit(&outputs);
	regfree(&metric);
}

TEST(a_faster_program_may_print_its_figure_less_often)
{
	assert_difference("5 ops\n6 ops\n5 ops\nsum 42\n", "16 ops\nsum 42\n", NULL);
}

TEST(a_result_after_many_figures_is_still_compared)
{
	assert_difference("5 ops\n6 ops\n5 ops\nsum 42\n", "16 ops\nsum 41\n",
			  "\"sum 42\", on line 4");
}

RUN_TESTS(cmocka_unit_test(a_faster_program_may_print_its_figure_less_often),
	  cmocka_unit_test(a_result_after_many_figures_is_still_compared))
