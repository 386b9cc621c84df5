#include <locale.h>

#include "common/ui/csv.h"
#include "common/ui/format.h"
#include "common/ui/json.h"
#include "common/ui/table.h"
#include "tests/support/capture.h"
#include "tests/support/unit.h"

#define assert_prints(statement, expected)                    \
	do {                                                  \
		AUTO_FREE char *printed = CAPTURE(statement); \
		assert_string_equal(printed, expected);       \
	} while (0)

TEST(numbers_are_readable)
{
	assert_string_equal(format__count(999).text, "999");
	assert_string_equal(format__count(2391).text, "2,391");
	assert_string_equal(format__count(UINT64_MAX).text, "18,446,744,073,709,551,615");
	assert_string_equal(format__percent(0.714).text, "71.4%");
	assert_string_equal(format__percent(0).text, "0.0%");
	assert_string_equal(format__percent(0.0001).text, "<0.1%");
	assert_string_equal(format__duration(1234000000).text, "1.2 s");
	assert_string_equal(format__duration(340000000).text, "340 ms");
	assert_string_equal(format__frequency(1000).text, "1 kHz");
	assert_string_equal(format__frequency(997).text, "997 Hz");
}

TEST(paragraphs_hang_under_their_label)
{
	assert_prints(wrap__print(out, 1, 16, "Fix: ", "one two three four\nfive"),
		      " Fix: one two\n      three four\n      five\n");
	assert_prints(wrap__print(out, 0, 16, "", ""), "\n");
}

TEST(identifiers_are_never_split)
{
	assert_prints(wrap__print(out, 0, 8, "", "std::a_very_long_name<int> a.c:12"),
		      "std::\na_very_long_name<\nint>\na.c:12\n");
}

TEST(paths_split_at_members_but_not_at_extensions)
{
	assert_prints(wrap__print(out, 0, 8, "", "queue.tail server.cpp:12"),
		      "queue.\ntail\nserver.cpp:12\n");
}

TEST(a_source_position_is_never_split)
{
	assert_prints(wrap__print(out, 0, 8, "", "Lock.read Lock.java:23"),
		      "Lock.\nread\nLock.java:23\n");
}

TEST(a_line_breaks_before_a_template_rather_than_inside)
{
	assert_prints(wrap__print(out, 0, 20, "", "in pair<int, long>::swap"),
		      "in\npair<int,\nlong>::swap\n");
	assert_prints(wrap__print(out, 0, 21, "", "in pair<int, long>::swap"),
		      "in\npair<int, long>::swap\n");
}

TEST(template_arguments_fold_from_the_inside)
{
	static const struct {
		const char *name;
		size_t width;
		const char *folded;
	} cases[] = {
		{ "map<int, vector<char32_t>>::at a.h:1", 30,
		  "map<int, vector<char32_t>>::at a.h:1" },
		{ "map<int, vector<char32_t>>::at a.h:1", 29, "map<int, vector<...>>::at a.h:1" },
		{ "map<int, vector<char32_t>>::at a.h:1", 24, "map<...>::at a.h:1" },
		{ "atomic<int>::load", 0, "atomic<int>::load" },
		{ "ptr<long>::operator->", 0, "ptr<...>::operator->" },
		{ "log<long>::operator<< <long>", 0, "log<...>::operator<< <long>" },
		{ "sort<&key::operator<, long>", 0, "sort<...>" },
		{ "list<binary_operator>::add", 0, "list<...>::add" },
		{ "<Arc<Queue> as Drop>::drop", 0, "<Arc<...> as Drop>::drop" },
		{ "spawn<fn() -> usize>", 0, "spawn<...>" },
		{ "unclosed<long, a<b <0.1%", 0, "unclosed<long, a<b <0.1%" },
	};
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		AUTO_FREE char *folded = wrap__fold(cases[i].name, cases[i].width);
		assert_string_equal(folded, cases[i].folded);
	}
}

TEST(width_counts_columns)
{
	require(setlocale(LC_CTYPE, "C.UTF-8"));
	assert_int_equal(wrap__width("é計a", strlen("é計a")), 4);
	assert_int_equal(wrap__clip("é計a", 2), strlen("é"));
}

static void format_word(const struct cell *cell)
{
	const char *const *words = cell->row;
	cell__printf(cell, "%s", words[cell->arg]);
}

static struct table *example_table(void)
{
	static const struct column columns[] = {
		{ .title = "Name", .format = format_word, .arg = 0, .wraps = true },
		{ .title = "Note", .format = format_word, .arg = 1, .optional = true },
		{ .title = "N", .format = format_word, .arg = 2, .numeric = true, .spills = true },
	};
	struct table *table = table__new(columns, ARRAY_SIZE(columns), NULL);
	table__add_row(table, (const char *[]){ "first, \"second\"", "", "1" });
	table__add_row(table, (const char *[]){ "é\033", "", "200" });
	return table;
}

TEST(tables_align_and_wrap)
{
	AUTO(table) *table = example_table();
	assert_prints(table__print(table, out, 0, 80), "Name               N\n"
						       "first, \"second\"    1\n"
						       "é?               200\n");
	assert_prints(table__print(table, out, 1, 14), " Name        N\n"
						       " first,      1\n"
						       " \"second\"\n"
						       " é?        200\n");
}

TEST(columns_spill_when_wrapping_is_not_enough)
{
	AUTO(table) *table = example_table();
	assert_prints(table__print(table, out, 0, 11), "Name\n          N\n"
						       "first,\n\"second\"\n          1\n"
						       "é?\n        200\n");
}

TEST(shortened_cells_keep_both_ends)
{
	AUTO(table) *table = example_table();
	table__shorten_cells(table);
	assert_prints(table__print(table, out, 0, 17), "Name            N\n"
						       "fir...cond\"     1\n"
						       "é?            200\n");
}

static struct table *table_of_names(const char *name, const char *code)
{
	static const struct column columns[] = {
		{ .title = "Name", .format = format_word, .arg = 0, .wraps = true },
		{ .title = "Code", .format = format_word, .arg = 1, .wraps = true, .spills = true },
	};
	struct table *table = table__new(columns, ARRAY_SIZE(columns), NULL);
	table__add_row(table, (const char *[]){ name, code });
	table__add_row(table, (const char *[]){ "n", "f" });
	return table;
}

TEST(a_template_is_folded_rather_than_broken)
{
	AUTO(table) *table = table_of_names("head", "ring<unsigned long, 64>::push");
	assert_prints(table__print(table, out, 0, 24), "Name  Code\n"
						       "head  ring<...>::push\n"
						       "n     f\n");
	table__shorten_cells(table);
	assert_prints(table__print(table, out, 0, 24), "Name  Code\n"
						       "head  ring<...>::push\n"
						       "n     f\n");
	table__keep_names_whole(table);
	assert_prints(table__print(table, out, 0, 28), "Name\n        Code\n"
						       "head\n        ring<unsigned long,\n"
						       "        64>::push\n"
						       "n\n        f\n");
}

TEST(a_column_spills_rather_than_break_a_name)
{
	AUTO(table) *table = table_of_names("lock.sync.state", "Server.accept");
	assert_prints(table__print(table, out, 0, 24), "Name\n        Code\n"
						       "lock.sync.state\n        Server.accept\n"
						       "n\n        f\n");
}

TEST(a_list_of_numbers_breaks_rather_than_spill)
{
	AUTO(table) *table = table_of_names("4711,4713,4715", "Server.accept");
	assert_prints(table__print(table, out, 0, 25), "Name        Code\n"
						       "4711,4713,  Server.accept\n"
						       "4715\n"
						       "n           f\n");
}

TEST(a_very_wide_cell_shifts_only_its_own_row)
{
	AUTO_FREE char *name = xasprintf("f<%0100d>", 0);
	AUTO(table) *table = table_of_names(name, "g");
	AUTO_FREE char *expected = xasprintf("Name  Code\n%s  g\nn     f\n", name);
	assert_prints(table__print(table, out, 0, TABLE_UNLIMITED_WIDTH), expected);
}

TEST(separated_values_are_quoted)
{
	AUTO(table) *table = example_table();
	assert_prints(table__print_separated(table, out, ","),
		      "Name,Note,N\n\"first, \"\"second\"\"\",,1\né?,,200\n");
}

TEST(a_name_never_becomes_a_formula)
{
	assert_prints(csv__print_field("=SUM(1,2)", ",", out), "\"'=SUM(1,2)\"");
	assert_prints(csv__print_field("@name", ",", out), "'@name");
	assert_prints(csv__print_field("-", ",", out), "-");
}

TEST(page_sizes_are_written_as_in_perf)
{
	assert_string_equal(format__page_size(4096).text, "4K");
	assert_string_equal(format__page_size(2 << 20).text, "2M");
	assert_string_equal(format__page_size(0).text, "N/A");
}

static void stream_example(FILE *out)
{
	struct json_stream stream = { .out = out };
	json_stream__open_object(&stream, NULL);
	json_stream__open_array(&stream, "none");
	json_stream__close(&stream);
	json_stream__open_array(&stream, "some");
	json_stream__put(&stream, NULL, json__hex(UINT64_MAX));
	json_stream__put(&stream, NULL, json__count(false, 0));
	json_stream__put(&stream, NULL, json__name("a\"\xff"));
	json_stream__close(&stream);
	json_stream__close(&stream);
}

TEST(json_streams)
{
	assert_prints(stream_example(out), "{\n"
					   "  \"none\": [],\n"
					   "  \"some\": [\n"
					   "    \"0xffffffffffffffff\",\n"
					   "    null,\n"
					   "    \"a\\\"?\"\n"
					   "  ]\n"
					   "}\n");
}

RUN_TESTS(cmocka_unit_test(numbers_are_readable),
	  cmocka_unit_test(paragraphs_hang_under_their_label),
	  cmocka_unit_test(identifiers_are_never_split),
	  cmocka_unit_test(paths_split_at_members_but_not_at_extensions),
	  cmocka_unit_test(a_source_position_is_never_split),
	  cmocka_unit_test(a_line_breaks_before_a_template_rather_than_inside),
	  cmocka_unit_test(template_arguments_fold_from_the_inside),
	  cmocka_unit_test(a_template_is_folded_rather_than_broken),
	  cmocka_unit_test(a_column_spills_rather_than_break_a_name),
	  cmocka_unit_test(a_list_of_numbers_breaks_rather_than_spill),
	  cmocka_unit_test(a_very_wide_cell_shifts_only_its_own_row),
	  cmocka_unit_test(width_counts_columns), cmocka_unit_test(tables_align_and_wrap),
	  cmocka_unit_test(columns_spill_when_wrapping_is_not_enough),
	  cmocka_unit_test(shortened_cells_keep_both_ends),
	  cmocka_unit_test(separated_values_are_quoted),
	  cmocka_unit_test(a_name_never_becomes_a_formula),
	  cmocka_unit_test(page_sizes_are_written_as_in_perf), cmocka_unit_test(json_streams))
