#include "common/record/target/procfs.h"

#include <sys/mman.h>

#include "tests/support/unit.h"

TEST(a_map_keeps_its_identity_and_a_path_with_spaces)
{
	struct mmap_record map;
	require(procfs__parse_map("7f00-8f00 rw-s 00002000 fd:1a 77     /dev/shm/a b (deleted)",
				  &map));
	assert_int_equal(map.start, 0x7f00);
	assert_int_equal(map.size, 0x1000);
	assert_int_equal(map.file_offset, 0x2000);
	assert_int_equal(map.major, 0xfd);
	assert_int_equal(map.minor, 0x1a);
	assert_int_equal(map.inode, 77);
	assert_int_equal(map.prot, PROT_READ | PROT_WRITE);
	assert_int_equal(map.flags, MAP_SHARED);
	assert_string_equal(map.path, "/dev/shm/a b (deleted)");
}

TEST(a_map_without_a_path_has_the_kernels_name_for_it)
{
	struct mmap_record map;
	require(procfs__parse_map("1000-2000 r-xp 00000000 00:00 0 ", &map));
	assert_string_equal(map.path, "//anon");
	assert_int_equal(map.flags, MAP_PRIVATE);
	assert_false(procfs__parse_map("", &map));
}

TEST(this_process_is_found_and_a_missing_one_is_not)
{
	assert_int_equal(procfs__process_of(gettid()), getpid());
	assert_int_equal(procfs__parent_of(gettid()), getppid());
	assert_int_equal(procfs__process_of(INT32_MAX), -1);
}

RUN_TESTS(cmocka_unit_test(a_map_keeps_its_identity_and_a_path_with_spaces),
	  cmocka_unit_test(a_map_without_a_path_has_the_kernels_name_for_it),
	  cmocka_unit_test(this_process_is_found_and_a_missing_one_is_not))
