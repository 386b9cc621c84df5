#include "c2c/view/text/text.h"
#include "c2c/view/text/text_document.h"
#include "tests/support/capture.h"
#include "tests/support/example_report.h"
#include "tests/support/unit.h"

static struct example_report *new_example(size_t extra_threads)
{
	return example_report__new(&(struct example_options){ .extra_threads = extra_threads });
}

TEST(a_wide_line_is_drawn_in_bands_without_the_idle_ones)
{
	AUTO(example_report) *example = new_example(0);
	example->report.line_size = 256;
	struct contended_line *line = example->report.findings.items[0].lines.items;
	line->uses.items[1].offset = 252; /* and so past the end */
	line->uses.items[1].flags = ACCESS_READ;

	AUTO_FREE char *text = CAPTURE({
		struct text_document doc = text_document__start(&example->report, out, PAGE_WIDTH);
		document__write_line(&doc.doc, line);
	});
	assert_contains(text, "\n192     200 ");
	assert_contains(text, "....RRRR  tx\n");
	assert_null(strstr(text, "\n64 "));
}

TEST(a_cheap_writer_is_shown_after_any_number_of_readers)
{
	AUTO(example_report) *example = new_example(0);
	struct field *field = example->report.findings.items[0].objects.items[0].fields.items;
	const size_t count = 10;
	struct field_access *accesses = arena__new(&example->arena, struct field_access, count);
	for (size_t i = 0; i < count; i++) {
		accesses[i] = field->accesses.items[0];
		accesses[i].flags = ACCESS_READ;
	}
	accesses[count - 1].flags = ACCESS_WRITE | ACCESS_WATCHED;
	field->accesses.items = accesses;
	field->accesses.len = count;

	AUTO_FREE char *text = CAPTURE(text_view__print(&example->report, out));
	assert_contains(text, "write    watched");
	assert_contains(text, "(6 more code sites left out)");
}

TEST(fields_past_the_table_are_still_named)
{
	AUTO(example_report) *example = new_example(0);
	struct object *object = example->report.findings.items[0].objects.items;
	struct field fields[14];
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		fields[i] = object->fields.items[0];
		fields[i].path = arena__printf(&example->arena, "field%zu", i);
		fields[i].share = i / 100.0;
	}
	object->fields.items = fields;
	object->fields.len = ARRAY_SIZE(fields);

	AUTO_FREE char *text = CAPTURE(text_view__print(&example->report, out));
	assert_contains(text, "Other fields in use: field0, field1\n");
}

TEST(the_note_of_an_edit_stays_a_sentence)
{
	AUTO(example_report) *example = new_example(0);
	example->report.findings.items[0].advice.items[0].edits.items[0].note = "Add this type.";
	AUTO_FREE char *text = CAPTURE(text_view__print(&example->report, out));
	assert_contains(text, ": Add this type.\n");
}

TEST(a_guessed_width_is_not_drawn_as_a_fact)
{
	AUTO(example_report) *example = new_example(0);
	AUTO_FREE char *known = CAPTURE(text_view__print(&example->report, out));
	assert_null(strstr(known, "guessed"));

	struct contended_line *line = example->report.findings.items[0].lines.items;
	line->uses.items[1].flags |= ACCESS_SIZE_UNKNOWN;
	AUTO_FREE char *guessed = CAPTURE(text_view__print(&example->report, out));
	assert_contains(guessed, "widths guessed");
}

TEST(nameless_data_and_threads_are_put_briefly)
{
	AUTO(example_report) *example = new_example(6);
	vec__for_each(thread, &example->report.threads)
		thread->label = arena__printf(&example->arena, "%d", thread->tid);
	struct contended_line *line = example->report.findings.items[1].lines.items;
	line->pieces.items[0].label = NULL;

	AUTO_FREE char *text = CAPTURE({
		struct text_document doc = text_document__start(&example->report, out, PAGE_WIDTH);
		document__write_line(&doc.doc, line);
	});
	assert_contains(text, "....  4711-4718\n");
	assert_null(strstr(text, "key"));
}

TEST(a_matrix_keeps_the_busiest)
{
	AUTO(example_report) *example = new_example(2);
	struct thread_traffic traffic[] = { { 4711, 4712, 0.01 }, { 4714, 4713, 0.5 } };
	example->report.thread_traffic.items = traffic;
	AUTO(matrix) *matrix = matrix__of_threads(&example->report, 2);
	AUTO(table) *table = matrix__table(matrix, &example->report);
	AUTO_FREE char *text = CAPTURE(table__print_separated(table, out, ","));
	assert_string_equal(text, "Writer,worker1,worker2\nworker1,-,-\nworker2,50.0%,-\n");
	assert_int_equal(matrix->nr_left_out, 2);
}

RUN_TESTS(cmocka_unit_test(a_wide_line_is_drawn_in_bands_without_the_idle_ones),
	  cmocka_unit_test(a_cheap_writer_is_shown_after_any_number_of_readers),
	  cmocka_unit_test(fields_past_the_table_are_still_named),
	  cmocka_unit_test(nameless_data_and_threads_are_put_briefly),
	  cmocka_unit_test(the_note_of_an_edit_stays_a_sentence),
	  cmocka_unit_test(a_guessed_width_is_not_drawn_as_a_fact),
	  cmocka_unit_test(a_matrix_keeps_the_busiest))
