/* The state of the browser, and what each key does to it. Nothing here touches a terminal. */
#pragma once

#include "c2c/view/tui/perf_screens.h"
#include "c2c/view/tui/viewport.h"

/* Keys that are no character. */
enum {
	PRESS_UP = 0x1000,
	PRESS_DOWN,
	PRESS_LEFT,
	PRESS_RIGHT,
	PRESS_PAGE_UP,
	PRESS_PAGE_DOWN,
	PRESS_HOME,
	PRESS_END,
	PRESS_BACKSPACE,
};

/* A screen that was opened, and how it was left. */
struct visit {
	const struct screen_ops *screen;
	uint64_t subject; /* the key that was selected on the way in */
	struct viewport viewport;
};

enum prompt {
	PROMPT_NONE,
	PROMPT_FILTER,
	PROMPT_SEARCH,
};

/* Whether more reports will come. */
enum feed {
	FEED_FILE,
	FEED_LIVE,
	FEED_PAUSED,
	FEED_ENDED,
};

struct browser {
	struct catalogue catalogue;
	struct screen_options options;
	struct perf_options perf_options;
	/* These two are made when first shown; use browser__perf_model(). */
	struct perf_tables *perf_tables;
	struct perf_model *perf;
	VEC(struct visit) visits; /* the last is on the screen */
	struct page *page;
	size_t width;
	size_t height;
	enum prompt prompt;
	char typed[MAX_TYPED];
	char sought[MAX_TYPED];
	size_t found_line;   /* of the latest match on this screen, or SIZE_MAX */
	const char *message; /* shown until the next key */
	enum feed feed;
	bool done;
};

/* `width` and `height` are the room for the page. A report is needed before any other call. */
void browser__init(struct browser *browser, const struct perf_options *perf_options, size_t width,
		   size_t height);
void browser__exit(struct browser *browser);

/* Borrows `report` until the next such call. The one before is not read again. */
void browser__show(struct browser *browser, const struct report *report);
void browser__resize(struct browser *browser, size_t width, size_t height);

/* `key` is a byte or a PRESS_ value. */
void browser__press(struct browser *browser, int key);

struct perf_model *browser__perf_model(struct browser *browser);

static inline struct viewport *browser__viewport(const struct browser *browser)
{
	return &vec__last(&browser->visits)->viewport;
}

/* The bottom line: a prompt, a message, or the keys that matter here. The caller frees it. */
char *browser__hint(const struct browser *browser);
/* The order, filter and liveness, where not the default. The caller frees it. */
char *browser__mode(const struct browser *browser);
