#include "c2c/view/tui/browser.h"

#include "c2c/view/tui/screen_ops.h"
#include "common/base/text.h"

enum {
	ESCAPE = 033,
	SIDEWAYS_STEP = 8,
	MAX_KEYS_PER_ACTION = 2,
	NR_NODE_DETAILS = 3, /* of perf's tables */
};

static struct visit *current(const struct browser *browser)
{
	return vec__last(&browser->visits);
}

static void rebuild(struct browser *browser)
{
	page__free(browser->page);
	browser->page = page__new(browser->catalogue.report, browser->width);
	browser->page->full_names = browser->options.full_names;
	const struct visit *visit = current(browser);
	if (!visit->screen->write(browser, visit->subject))
		document__say(page__document(browser->page), NULL,
			      "This is no longer among the findings.");
	page__flush(browser->page, STYLE_PLAIN);
	browser__viewport(browser)->height = browser->height;
	viewport__settle(browser__viewport(browser), browser->page);
	browser->found_line = SIZE_MAX;
}

/* For changes that move entries about. */
static void rebuild_and_reveal(struct browser *browser)
{
	rebuild(browser);
	viewport__reveal(browser__viewport(browser), browser->page);
}

void browser__init(struct browser *browser, const struct perf_options *perf_options, size_t width,
		   size_t height)
{
	*browser = (struct browser){
		.options.full_names = perf_options->full_symbols,
		.perf_options = *perf_options,
		.width = width,
		.height = height,
	};
	vec__push(&browser->visits, (struct visit){ .screen = &findings_screen });
}

void browser__exit(struct browser *browser)
{
	catalogue__exit(&browser->catalogue);
	hashmap__exit(&browser->options.unfolded);
	vec__exit(&browser->visits);
	perf_model__free(browser->perf);
	perf_tables__free(browser->perf_tables);
	page__free(browser->page);
}

void browser__show(struct browser *browser, const struct report *report)
{
	perf_model__free(TAKE(browser->perf));
	perf_tables__free(TAKE(browser->perf_tables));
	catalogue__exit(&browser->catalogue);
	catalogue__init(&browser->catalogue, report);
	browser->options.more_to_come = browser->feed == FEED_LIVE;
	rebuild(browser);
}

void browser__resize(struct browser *browser, size_t width, size_t height)
{
	browser->width = width;
	browser->height = height;
	rebuild(browser);
}

struct perf_model *browser__perf_model(struct browser *browser)
{
	const struct report *report = browser->catalogue.report;
	if (!browser->perf_tables) {
		struct perf_query query = perf_options__query(&browser->perf_options);
		browser->perf_tables = perf_tables__new(report, &query);
	}
	if (!browser->perf)
		browser->perf =
			perf_model__new(report, browser->perf_tables, &browser->perf_options);
	return browser->perf;
}

/* Actions. Each gets the argument that its binding gives. */

static void step(struct browser *browser, int direction)
{
	viewport__step(browser__viewport(browser), browser->page, direction);
}

static void turn_page(struct browser *browser, int direction)
{
	viewport__scroll(browser__viewport(browser), browser->page,
			 direction * (long)browser->height);
}

static void go_to_end(struct browser *browser, int direction)
{
	viewport__scroll(browser__viewport(browser), browser->page,
			 direction * (long)browser->page->lines.len);
}

static void scroll_sideways(struct browser *browser, int direction)
{
	struct viewport *viewport = browser__viewport(browser);
	size_t widest = 0;
	vec__for_each(line, &browser->page->lines)
		widest = MAX(widest, wrap__width(line->text, strlen(line->text)));
	if (direction < 0 ? viewport->left > 0 : viewport->left + browser->width < widest)
		viewport->left += direction * SIDEWAYS_STEP;
}

static void go_back(struct browser *browser, int may_quit)
{
	if (browser->visits.len == 1) {
		browser->done = may_quit;
		return;
	}
	browser->visits.len--;
	rebuild(browser);
}

/* Opens `screen`, if there is one, on the selected entry. */
static void open_screen(struct browser *browser, const struct screen_ops *screen)
{
	if (!screen || !browser->page->entries.len)
		return;
	uint64_t subject = browser__viewport(browser)->selected;
	vec__push(&browser->visits,
		  (struct visit){ screen, subject, .viewport.selected = subject });
	rebuild(browser);
}

static void open_details(struct browser *browser, int unused UNUSED)
{
	open_screen(browser, current(browser)->screen->details);
}

/* As in perf, the key that opens the annotation also closes it. */
static void annotate(struct browser *browser, int unused UNUSED)
{
	const struct screen_ops *screen = current(browser)->screen;
	if (screen->is_annotation)
		go_back(browser, false);
	else
		open_screen(browser, screen->annotation);
}

static bool write_help(struct browser *browser, uint64_t subject);

static void toggle_help(struct browser *browser, int unused UNUSED)
{
	static const struct screen_ops help_screen = { .write = write_help, .hint = "q back" };
	if (current(browser)->screen == &help_screen) {
		go_back(browser, false);
		return;
	}
	vec__push(&browser->visits, (struct visit){ .screen = &help_screen });
	rebuild(browser);
}

static void enter(struct browser *browser, int unused UNUSED)
{
	if (!current(browser)->screen->unfolds) {
		open_screen(browser, current(browser)->screen->details);
		return;
	}
	uint64_t key = browser__viewport(browser)->selected;
	if (!hashmap__remove(&browser->options.unfolded, key, 0))
		hashmap__findnew(&browser->options.unfolded, key, 0);
	rebuild_and_reveal(browser);
}

static void next_list(struct browser *browser, int unused UNUSED)
{
	const struct screen_ops *next = browser->visits.items[0].screen->next_list;
	if (next->needs_hardware && !browser->catalogue.report->engine->measures_transfers)
		next = next->next_list;
	browser->visits.len = 1;
	*current(browser) = (struct visit){ .screen = next };
	rebuild(browser);
}

static void toggle_nodes(struct browser *browser, int unused UNUSED)
{
	if (current(browser)->screen->needs_hardware) {
		browser->perf_options.node_info =
			(browser->perf_options.node_info + 1) % NR_NODE_DETAILS;
		perf_model__free(TAKE(browser->perf));
	} else {
		browser->options.nodes = !browser->options.nodes;
	}
	rebuild(browser);
}

static void toggle_full_names(struct browser *browser, int unused UNUSED)
{
	browser->options.full_names = !browser->options.full_names;
	browser->perf_options.full_symbols = browser->options.full_names;
	perf_model__free(TAKE(browser->perf));
	rebuild_and_reveal(browser);
}

static void next_order(struct browser *browser, int unused UNUSED)
{
	browser->options.order = (browser->options.order + 1) % NR_SORT_ORDERS;
	rebuild_and_reveal(browser);
}

static void toggle_pause(struct browser *browser, int unused UNUSED)
{
	if (browser->feed == FEED_LIVE)
		browser->feed = FEED_PAUSED;
	else if (browser->feed == FEED_PAUSED)
		browser->feed = FEED_LIVE;
}

static void start_prompt(struct browser *browser, int prompt)
{
	browser->prompt = prompt;
	browser->typed[0] = '\0';
}

static const struct binding {
	int keys[MAX_KEYS_PER_ACTION];
	int argument;
	void (*act)(struct browser *browser, int argument);
	const char *names; /* NULL where the binding above speaks for both */
	const char *help;
} bindings[] = {
	{ { 'd' }, 0, open_details, "d", "Details of a finding: its bytes, code and fix" },
	{ { '\n', '\r' }, 0, enter, "Enter", "Open a finding, or show a code site's call chain" },
	{ { 'a' }, 0, annotate, "a", "Annotate: the source and the instructions" },
	{ { '\t' }, 0, next_list, "Tab", "Next list: findings, code sites, perf's cachelines" },
	{ { 'n' }, 0, toggle_nodes, "n", "Show or hide NUMA nodes and their CPUs" },
	{ { 's' }, 0, toggle_full_names, "s", "Show symbols and threads in full, or shortened" },
	{ { 'o' }, 0, next_order, "o", "Order by share, verdict or name" },
	{ { 'f' }, PROMPT_FILTER, start_prompt, "f", "Filter the list; empty text shows all" },
	{ { '/' }, PROMPT_SEARCH, start_prompt, "/", "Search; empty text finds the next match" },
	{ { 'p' }, 0, toggle_pause, "p", "Pause or resume the updates of c2c top" },
	{ { PRESS_UP, 'k' }, -1, step, "Up Down k j", "Move" },
	{ { PRESS_DOWN, 'j' }, 1, step, NULL, NULL },
	{ { PRESS_PAGE_UP }, -1, turn_page, "PgUp PgDn Space", "Move by a screen" },
	{ { PRESS_PAGE_DOWN, ' ' }, 1, turn_page, NULL, NULL },
	{ { PRESS_HOME, 'g' }, -1, go_to_end, "Home End g G", "Go to the start or the end" },
	{ { PRESS_END, 'G' }, 1, go_to_end, NULL, NULL },
	{ { PRESS_LEFT }, -1, scroll_sideways, "Left Right", "Scroll long lines" },
	{ { PRESS_RIGHT }, 1, scroll_sideways, NULL, NULL },
	{ { '?', 'h' }, 0, toggle_help, "? h", "This help" },
	{ { 'q' }, true, go_back, "q Esc", "Go back; q on the first screen quits" },
	{ { ESCAPE }, false, go_back, NULL, NULL },
};

static bool write_help(struct browser *browser, uint64_t subject UNUSED)
{
	struct page *page = browser->page;
	page__heading(page, "Keys");
	for (size_t i = 0; i < ARRAY_SIZE(bindings); i++) {
		if (!bindings[i].names)
			continue;
		AUTO_FREE char *label = xasprintf("%-17s", bindings[i].names);
		wrap__print(page->text.out, 0, page->text.width, label, bindings[i].help);
	}
	struct document *doc = page__document(page);
	doc->ops->group(doc, NULL);
	document__say(doc, NULL,
		      "False sharing is cured by moving the data apart. True sharing is cured by "
		      "sharing less: shard the data, or batch the updates.");
	return true;
}

static void search(struct browser *browser)
{
	const struct page *page = browser->page;
	struct viewport *viewport = browser__viewport(browser);
	size_t start = browser->found_line == SIZE_MAX ? viewport->top : browser->found_line + 1;
	for (size_t i = 0; *browser->sought && i < page->lines.len; i++) {
		size_t line = (start + i) % page->lines.len;
		if (strcasestr(page->lines.items[line].text, browser->sought)) {
			browser->found_line = line;
			viewport__go_to(viewport, page, line);
			return;
		}
	}
	browser->found_line = SIZE_MAX;
	browser->message = "Not found";
}

static void accept_prompt(struct browser *browser)
{
	text__sanitize(browser->typed);
	if (browser->prompt == PROMPT_FILTER) {
		memcpy(browser->options.filter, browser->typed, MAX_TYPED);
		browser->visits.len = 1;
		rebuild_and_reveal(browser);
		return;
	}
	if (*browser->typed)
		memcpy(browser->sought, browser->typed, MAX_TYPED);
	search(browser);
}

static bool is_continuation_byte(char byte)
{
	return (byte & 0xc0) == 0x80;
}

static void type_into_prompt(struct browser *browser, int key)
{
	size_t length = strlen(browser->typed);
	if (key == '\n' || key == '\r') {
		accept_prompt(browser);
		browser->prompt = PROMPT_NONE;
	} else if (key == ESCAPE) {
		browser->prompt = PROMPT_NONE;
	} else if (key == PRESS_BACKSPACE) {
		while (length && is_continuation_byte(browser->typed[--length]))
			continue;
		browser->typed[length] = '\0';
	} else if (key >= ' ' && key <= UINT8_MAX && length + 1 < MAX_TYPED) {
		browser->typed[length] = key;
		browser->typed[length + 1] = '\0';
	}
}

void browser__press(struct browser *browser, int key)
{
	browser->message = NULL;
	if (browser->prompt != PROMPT_NONE) {
		type_into_prompt(browser, key);
		return;
	}
	for (size_t i = 0; i < ARRAY_SIZE(bindings); i++)
		for (size_t j = 0; j < MAX_KEYS_PER_ACTION; j++)
			if (key && bindings[i].keys[j] == key)
				bindings[i].act(browser, bindings[i].argument);
}

char *browser__hint(const struct browser *browser)
{
	if (browser->prompt != PROMPT_NONE)
		return xasprintf("%s: %s_", browser->prompt == PROMPT_FILTER ? "Filter" : "Search",
				 browser->typed);
	return xstrdup(browser->message ? browser->message : current(browser)->screen->hint);
}

char *browser__mode(const struct browser *browser)
{
	static const char *const orders[NR_SORT_ORDERS] = {
		[SORT_BY_SHARE] = "",
		[SORT_BY_VERDICT] = " [by verdict]",
		[SORT_BY_NAME] = " [by name]",
	};
	static const char *const feeds[] = {
		[FEED_FILE] = "",
		[FEED_LIVE] = " [live]",
		[FEED_PAUSED] = " [paused]",
		[FEED_ENDED] = " [ended]",
	};
	AUTO_BUFFER mode = { 0 };
	buffer__printf(&mode, "%s", orders[browser->options.order]);
	if (*browser->options.filter)
		buffer__printf(&mode, " [filter: %s]", browser->options.filter);
	buffer__printf(&mode, "%s", feeds[browser->feed]);
	return xstrdup(buffer__text(&mode));
}
