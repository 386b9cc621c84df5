#include "common/data/archive/tar.h"

#include "tests/support/unit.h"

TEST(sizes_survive_on_both_sides_of_the_octal_limit)
{
	const uint64_t sizes[] = { 0, (UINT64_C(8) << 30) - 1, UINT64_C(8) << 30, UINT64_MAX };
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		uint8_t block[TAR_BLOCK_SIZE];
		struct tar_member member;
		tar__encode("perf.data", sizes[i], 0, block);
		assert_true(tar__decode(block, &member));
		assert_int_equal(member.type, TAR_FILE);
		assert_int_equal(member.size, sizes[i]);
		assert_string_equal(member.name, "perf.data");
		block[0]++;
		assert_false(tar__decode(block, &member));
	}
}

RUN_TESTS(cmocka_unit_test(sizes_survive_on_both_sides_of_the_octal_limit))
