#include "c2c/source/file.h"

#include <sys/stat.h>

#include "tests/support/scratch_folder.h"

static void write_file(const char *path, const char *bytes, size_t size)
{
	AUTO_FCLOSE FILE *file = fopen(path, "w");
	require(file);
	assert_int_equal(fwrite(bytes, 1, size, file), size);
}

TEST(a_source_file_is_read_whole_with_its_time)
{
	write_file("a.c", "int a;\r\n\tint b;", strlen("int a;\r\n\tint b;"));
	struct stat status;
	require(stat("a.c", &status) == 0);
	struct timespec modified = { 0 };
	AUTO_FREE char *text = source_file__read("a.c", &modified);
	require(text);
	assert_string_equal(text, "int a;\r\n\tint b;");
	assert_int_equal(modified.tv_sec, status.st_mtim.tv_sec);
	assert_string_equal(source__next_line(text), "\tint b;");
	assert_string_equal(source__next_line(source__next_line(text)), "");
}

TEST(what_is_no_source_file_is_refused)
{
	write_file("empty.c", "", 0);
	write_file("binary.c", "a\0b", 3);
	write_file("huge.c", "a", 1);
	require(truncate("huge.c", (16 << 20) + 1) == 0);
	require(mkfifo("fifo.c", 0600) == 0);
	static const char *const paths[] = { "missing.c", "empty.c", "binary.c",
					     "huge.c",	  "fifo.c",  "." };
	for (size_t i = 0; i < ARRAY_SIZE(paths); i++)
		assert_null(source_file__read(paths[i], NULL));
}

RUN_TESTS(scratch_test(a_source_file_is_read_whole_with_its_time),
	  scratch_test(what_is_no_source_file_is_refused))
