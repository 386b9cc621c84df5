#include "tests/support/tour.h"

#include "c2c/view/tui/browser.h"

#define ESCAPE "\033"

enum {
	HEIGHT = 24,
	NR_LISTS = 3,
};

static void press(struct browser *browser, const char *keys, FILE *out)
{
	for (; *keys; keys++) {
		browser__press(browser, *keys);
		vec__for_each(line, &browser->page->lines)
			fprintf(out, "%s\n", line->text);
	}
}

void tour__browse(const struct report *report, size_t width, size_t nr_entries, FILE *out)
{
	struct perf_options options;
	perf_options__init(&options);
	CLEANUP(browser__exit) struct browser browser = { 0 };
	browser__init(&browser, &options, width, HEIGHT);
	browser__show(&browser, report);
	for (int list = 0; list < NR_LISTS; list++) {
		/* The details with their callers, the annotation, and on to the next entry. */
		for (size_t entry = 0; entry < nr_entries; entry++)
			press(&browser, "d\na" ESCAPE ESCAPE "j", out);
		press(&browser, "nso\t", out);
	}
}
