#include "c2c/source/patch.h"

#include "common/base/cleanup.h"
#include "tests/support/unit.h"

TEST(a_replacement_holds_only_for_the_text_that_it_expects)
{
	struct replacement edit = { "a.c", 4, "two", "2" };
	struct replacements all = { &edit, 1, 1 };
	AUTO_BUFFER out = { 0 };
	assert_true(replacements__apply(&all, "a.c", "one two three", &out));
	assert_string_equal(buffer__text(&out), "one 2 three");
	assert_false(replacements__apply(&all, "a.c", "one TWO three", &out));
	assert_false(replacements__apply(&all, "a.c", "one", &out));
}

TEST(overlaps_are_refused_whole_and_repeats_count_once)
{
	struct replacements all = { 0 };
	const struct replacement edits[] = { { "a.c", 0, "one", "1" },
					     { "a.c", 8, "", "!" },
					     { "a.c", 2, "e t", "" } };
	assert_true(replacements__merge(&all, edits, 1));
	assert_true(replacements__merge(&all, edits, 1));
	assert_false(replacements__merge(&all, edits + 1, 2));
	assert_int_equal(all.len, 1);
	vec__exit(&all);
}

TEST(a_diff_has_a_hunk_for_each_distant_change)
{
	AUTO_BUFFER out = { 0 };
	patch__put_file(&out, "a.c", "a\nb\nc\nd\ne\nf\ng\nh\ni", "A\nb\nc\nd\ne\nf\ng\nh\ni\nj\n");
	assert_string_equal(buffer__text(&out), "--- a/a.c\n+++ b/a.c\n"
						"@@ -1,4 +1,4 @@\n-a\n+A\n b\n c\n d\n"
						"@@ -6,4 +6,5 @@\n f\n g\n h\n-i\n"
						"\\ No newline at end of file\n+i\n+j\n");
}

TEST(shown_source_has_no_control_characters)
{
	AUTO_FREE char *shown = patch__make_showable("\ta\033[2J\r\nb\n", "  ");
	assert_null(strpbrk(shown, "\033\r\t"));
	assert_contains(shown, "[2J\nb");
}

RUN_TESTS(cmocka_unit_test(a_replacement_holds_only_for_the_text_that_it_expects),
	  cmocka_unit_test(overlaps_are_refused_whole_and_repeats_count_once),
	  cmocka_unit_test(a_diff_has_a_hunk_for_each_distant_change),
	  cmocka_unit_test(shown_source_has_no_control_characters))
