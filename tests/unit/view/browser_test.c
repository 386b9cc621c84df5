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

/* Mostly for the sanitizers. */
TEST(no_sequence_of_keys_and_sizes_leaves_the_page)
{
	static const int keys[] = { 'd',
				    'a',
				    'n',
				    's',
				    'o',
				    'f',
				    '/',
				    '?',
				    '\t',
				    '\n',
				    '\n',
				    033,
				    0xc3,
				    PRESS_UP,
				    PRESS_DOWN,
				    PRESS_LEFT,
				    PRESS_RIGHT,
				    PRESS_PAGE_UP,
				    PRESS_PAGE_DOWN,
				    PRESS_END,
				    PRESS_BACKSPACE };
	AUTO(example_report) *busy = example_report__new(&(struct example_options){
		.hardware = true, .extra_findings = 5, .extra_threads = 9, .extra_lines = 3 });
	AUTO(example_report) *silent =
		example_report__new(&(struct example_options){ .silent = true });
	AUTO_BROWSER browser = { 0 };
	start(&browser, busy);
	for (uint64_t step = 0; step < 5000; step++) {
		uint64_t chance = hash__pair(step, 1);
		if (step % 50 == 0)
			browser__resize(&browser, 20 + chance % 100, 1 + chance / 100 % 30);
		else if (step % 70 == 0)
			browser__show(&browser, chance % 4 ? &busy->report : &silent->report);
		else
			browser__press(&browser, keys[chance % ARRAY_SIZE(keys)]);
		assert_true(browser__viewport(&browser)->top < browser.page->lines.len);
	}
}

RUN_TESTS(cmocka_unit_test(the_selection_follows_its_finding_into_a_later_report),
	  cmocka_unit_test(every_finding_can_be_reached_and_stays_in_sight),
	  cmocka_unit_test(no_sequence_of_keys_and_sizes_leaves_the_page))
