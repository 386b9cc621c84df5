#include "common/record/pipeline/descriptor.h"

#include "tests/support/unit.h"

enum {
	OFFSET = 1,
	KIND = 3,
	SECOND_STRIDE = 8,
	SECOND_LAST = 10,
	NR_WORDS,
};

/* Of `integer :: cells(4, 5:9)`. */
static const uint64_t cells[NR_WORDS] = { 0x5000, -21, 4, 0x010200000000, 4, 1, 1, 4, 4, 5, 9 };

TEST(the_bounds_are_those_of_the_source)
{
	struct descriptor found;
	require(descriptor__parse(&found, cells, NR_WORDS));
	assert_int_equal(found.vaddr, 0x5000);
	assert_int_equal(found.size, 4 * 5 * 4);
	assert_int_equal(found.shape.rank, 2);
	assert_int_equal(found.shape.dimensions[1].first, 5);
	assert_int_equal(found.shape.dimensions[1].count, 5);
	assert_false(found.has_derived_type);
}

static bool parses_with(size_t index, uint64_t word)
{
	uint64_t words[NR_WORDS];
	memcpy(words, cells, sizeof(words));
	words[index] = word;
	struct descriptor found;
	return descriptor__parse(&found, words, NR_WORDS);
}

TEST(words_that_disagree_are_no_descriptor)
{
	assert_false(parses_with(0, 0));
	assert_false(parses_with(OFFSET, -20));
	assert_false(parses_with(KIND, 0x010300000000));
	assert_false(parses_with(SECOND_STRIDE, 8));
	assert_false(parses_with(SECOND_LAST, 4));
	assert_false(parses_with(SECOND_LAST, INT64_MAX));
	struct descriptor found;
	assert_false(descriptor__parse(&found, cells, NR_WORDS - 1));
}

RUN_TESTS(cmocka_unit_test(the_bounds_are_those_of_the_source),
	  cmocka_unit_test(words_that_disagree_are_no_descriptor))
