#include "c2c/view/perf/cells.h"
#include "c2c/view/perf/sections.h"
#include "tests/support/unit.h"

/* Among these are exact halves of a hundredth, such as 1/32, and near ones, such as 1/4000. */
TEST(percentages_are_rounded_as_printf_rounds_them)
{
	static const uint64_t wholes[] = { 0, 3, 32, 800, 4000, 20000 };
	for (size_t i = 0; i < ARRAY_SIZE(wholes); i++) {
		for (uint64_t part = 0; part <= wholes[i]; part++) {
			AUTO_BUFFER text = { 0 };
			perf__put_percent(&text, 7, part, wholes[i]);
			AUTO_FREE char *expected =
				xasprintf("%6.2f%%", perf__percent(part, wholes[i]));
			assert_string_equal(buffer__text(&text), expected);
		}
	}
}

TEST(numbers_are_padded_and_never_cut)
{
	AUTO_BUFFER text = { 0 };
	perf__put_number(&text, 4, -1);
	perf__put_number(&text, 2, 12345);
	perf__put_address(&text, 5, 0);
	perf__put_address(&text, 5, UINT64_MAX);
	assert_string_equal(buffer__text(&text), "  -112345  0x00xffffffffffffffff");
}

RUN_TESTS(cmocka_unit_test(percentages_are_rounded_as_printf_rounds_them),
	  cmocka_unit_test(numbers_are_padded_and_never_cut))
