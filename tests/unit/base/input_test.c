#include <errno.h>

#include "common/base/cursor.h"
#include "common/base/file.h"
#include "common/base/text.h"
#include "tests/support/unit.h"

static void assert_sanitized(const char *name, const char *expected)
{
	AUTO_FREE char *copy = xstrdup(name);
	text__sanitize(copy);
	assert_string_equal(copy, expected);
}

TEST(names_lose_only_what_could_harm_a_terminal)
{
	assert_sanitized("zähler 計数", "zähler 計数");
	assert_sanitized("a\033[2J\n", "a?[2J?");
	assert_sanitized("\xc2\x9b", "??");
	assert_sanitized("\xc0\xaf", "??");
	assert_sanitized("cut\xe8\xa8", "cut??");
	assert_sanitized("\xed\xa0\x80", "???");
	assert_sanitized("\xf4\x90\x80\x80", "????");
	assert_sanitized("\xf0\x9f\x90\xa7\xff\xc3\xa4", "\xf0\x9f\x90\xa7?\xc3\xa4");
}

TEST(numbers_must_be_whole_and_in_range)
{
	uint64_t value;
	assert_true(text__to_u64("0x1cd", 1000, &value));
	assert_int_equal(value, 0x1cd);
	assert_true(text__to_u64("010", 1000, &value));
	assert_int_equal(value, 10);
	assert_false(text__to_u64("1001", 1000, &value));
	assert_false(text__to_u64("-1", UINT64_MAX, &value));
	assert_false(text__to_u64("4k", 1000, &value));
}

TEST(cursor_swaps_and_stops_at_the_end)
{
	const uint32_t words[] = { 0x01020304, 5 };
	struct cursor cur = cursor__over(words, sizeof(words), true);
	assert_int_equal(cursor__u32(&cur), 0x04030201);
	assert_false(cur.overrun);
	assert_null(cursor__take_array(&cur, UINT64_C(1) << 61, 8));
	assert_int_equal(cursor__u8(&cur), 0);
	assert_true(cur.overrun);
}

TEST(a_device_is_not_opened)
{
	assert_int_equal(file__open_regular("/dev/null"), -1);
	AUTO_FREE char *name = file__read_text("/proc/sys/kernel/%s", "ostype");
	assert_string_equal(name, "Linux");
}

TEST(errors_gather_context_and_advice)
{
	struct error *err = error__wrap(error__system(ENOENT, "cannot open"), "perf.data");
	assert_fails(error__advise(err, "record first"),
		     "perf.data: cannot open: No such file or directory; record first");
}

RUN_TESTS(cmocka_unit_test(names_lose_only_what_could_harm_a_terminal),
	  cmocka_unit_test(numbers_must_be_whole_and_in_range),
	  cmocka_unit_test(cursor_swaps_and_stops_at_the_end),
	  cmocka_unit_test(a_device_is_not_opened),
	  cmocka_unit_test(errors_gather_context_and_advice))
