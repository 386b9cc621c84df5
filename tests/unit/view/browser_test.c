#include "c2c/view/tui/browser.h"
#include "tests/support/example_report.h"
#include "tests/support/unit.h"

#define AUTO_BROWSER CLEANUP(browser__exit) struct browser

static void start(struct browser *browser, const struct example_report *example)
{
	struct perf_options options;
	perf_options__init(&options);
	browser__init(browser, &options, 120, 10);
	browser__show(browser, &example->report);
}

static const char *selected_text(const struct browser *browser)
{
	const struct viewport *viewport = browser__viewport(browser);
	const struct page_entry *entry = page__find_entry(browser->page, viewport->selected);
	require(entry);
	assert_in_range(entry->first_line, viewport->top, viewport->top + viewport->height - 1);
	return browser->page->lines.items[entry->first_line].text;
}

TEST(the_selection_follows_its_finding_into_a_later_report)
{
	AUTO(example_report) *first = example_report__new(&(struct example_options){ 0 });
	AUTO(example_report) *later = example_report__new(&(struct example_options){ 0 });
	struct finding *findings = later->report.findings.items;
	struct finding overtaken = findings[0];
	findings[0] = findings[1];
	findings[1] = overtaken;

	AUTO_BROWSER browser = { 0 };
	start(&browser, first);
	browser__press(&browser, PRESS_DOWN);
	assert_contains(selected_text(&browser), "2  true sharing");
	example_report__free(TAKE(first));
	browser__show(&browser, &later->report);
	assert_contains(selected_text(&browser), "1  true sharing");
}

TEST(every_finding_can_be_reached_and_stays_in_sight)
{
	AUTO(example_report) *example =
		example_report__new(&(struct example_options){ .extra_findings = 30 });
	AUTO_BROWSER browser = { 0 };
	start(&browser, example);
	for (int rank = 1; rank <= 32; rank++) {
		assert_int_equal(atoi(selected_text(&browser)), rank);
		browser__press(&browser, PRESS_DOWN);
	}
	browser__press(&browser, PRESS_PAGE_UP);
	assert_int_equal(atoi(selected_text(&browser)), 22);
	browser__press(&browser, PRESS_HOME);
	assert_int_equal(atoi(selected_text(&browser)), 1);
	browser__press(&browser, PRESS_END);
	assert_int_equal(atoi(selected_text(&browser)), 32);
}

TEST(a_brief_list_of_sites_keeps_the_programs_own_line)
{
	AUTO(example_report) *example = example_report__new(&(struct example_options){ 0 });
	struct field *field = example->report.findings.items[0].objects.items[0].fields.items;
	struct code_location code = *field->accesses.items[0].code;
	code.through = "std::shared_ptr<a_long_name_that_would_push_out_the_line>::~shared_ptr";
	field->accesses.items[0].code = &code;

	AUTO_BROWSER browser = { 0 };
	start(&browser, example);
	browser__resize(&browser, 78, 22);
	browser__press(&browser, '\t');
	assert_contains(selected_text(&browser), "rx_loop server.c:8  ");
}

TEST(a_template_is_folded_until_full_names_are_asked_for)
{
	const char *name =
		"ring<std::pair<unsigned long, std::vector<packet_descriptor>>, 1024>::push";
	AUTO(example_report) *example =
		example_report__new(&(struct example_options){ .function = name });
	AUTO_BROWSER browser = { 0 };
	start(&browser, example);
	browser__resize(&browser, 78, 22);
	browser__press(&browser, '\t');
	assert_contains(selected_text(&browser), "ring<...>::push server.c:8  ");
	browser__press(&browser, 's');
	assert_contains(selected_text(&browser), "ring<std::pair<unsigned long,");
}

/* Mostly for the sanitizers. */
TEST(no_sequence_of_keys_and_sizes_leaves_the_page)
{
	static const char characters[] = "dansof/?\t\n\n\033\xc3";
	const size_t nr_characters = strlen(characters);
	const size_t nr_keys = nr_characters + PRESS_BACKSPACE - PRESS_UP + 1;
	AUTO(example_report) *busy = example_report__new(&(struct example_options){
		.hardware = true, .extra_findings = 5, .extra_threads = 9, .extra_lines = 3 });
	AUTO(example_report) *silent =
		example_report__new(&(struct example_options){ .silent = true });
	AUTO_BROWSER browser = { 0 };
	start(&browser, busy);
	for (uint64_t step = 0; step < 5000; step++) {
		uint64_t chance = hash__pair(step, 1);
		size_t key = chance % nr_keys;
		if (step % 50 == 0)
			browser__resize(&browser, 20 + chance % 100, 1 + chance / 100 % 30);
		else if (step % 70 == 0)
			browser__show(&browser, chance % 4 ? &busy->report : &silent->report);
		else if (key < nr_characters)
			browser__press(&browser, (unsigned char)characters[key]);
		else
			browser__press(&browser, PRESS_UP + key - nr_characters);
		assert_true(browser__viewport(&browser)->top < browser.page->lines.len);
	}
}

RUN_TESTS(cmocka_unit_test(the_selection_follows_its_finding_into_a_later_report),
	  cmocka_unit_test(every_finding_can_be_reached_and_stays_in_sight),
	  cmocka_unit_test(a_template_is_folded_until_full_names_are_asked_for),
	  cmocka_unit_test(a_brief_list_of_sites_keeps_the_programs_own_line),
	  cmocka_unit_test(no_sequence_of_keys_and_sizes_leaves_the_page))
