#include "c2c/view/tui/tui.h"

#include <curses.h>
#include <errno.h>

#include "c2c/view/tui/draw.h"
#include "c2c/view/tui/terminal.h"

enum {
	ASCII_DELETE = 0x7f
};

struct tui {
	struct browser browser;
};

struct error *tui__new(const struct perf_options *options, struct tui **tui)
{
	struct error *err = terminal__open();
	if (err)
		return err;
	draw__start();
	*tui = xcalloc(1, sizeof(**tui));
	browser__init(&(*tui)->browser, options, draw__page_width(), draw__page_height());
	return NULL;
}

void tui__free(struct tui *tui)
{
	if (!tui)
		return;
	terminal__close();
	browser__exit(&tui->browser);
	free(tui);
}

void tui__show(struct tui *tui, const struct report *report, bool live)
{
	tui->browser.feed = live ? FEED_LIVE : FEED_ENDED;
	browser__show(&tui->browser, report);
	draw__browser(&tui->browser);
}

static int translate_key(int key)
{
	static const struct {
		int curses;
		int press;
	} keys[] = {
		{ KEY_UP, PRESS_UP },
		{ KEY_DOWN, PRESS_DOWN },
		{ KEY_LEFT, PRESS_LEFT },
		{ KEY_RIGHT, PRESS_RIGHT },
		{ KEY_PPAGE, PRESS_PAGE_UP },
		{ KEY_NPAGE, PRESS_PAGE_DOWN },
		{ KEY_HOME, PRESS_HOME },
		{ KEY_END, PRESS_END },
		{ KEY_BACKSPACE, PRESS_BACKSPACE },
		{ ASCII_DELETE, PRESS_BACKSPACE },
		{ '\b', PRESS_BACKSPACE },
		{ KEY_ENTER, '\n' },
		{ KEY_F(1), '?' },
	};
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (keys[i].curses == key)
			return keys[i].press;
	return key;
}

/* Returns false if no key came. */
static bool handle_key(struct tui *tui)
{
	int key = getch();
	if (key == ERR)
		return false;
	if (key == KEY_RESIZE)
		browser__resize(&tui->browser, draw__page_width(), draw__page_height());
	else
		browser__press(&tui->browser, translate_key(key));
	if (tui->browser.done)
		terminal__leave();
	else
		draw__browser(&tui->browser);
	return true;
}

void tui__poll(struct tui *tui)
{
	nodelay(stdscr, true);
	while (!tui->browser.done && handle_key(tui))
		continue;
}

void tui__run(struct tui *tui)
{
	nodelay(stdscr, false);
	while (!tui->browser.done) {
		errno = 0;
		/* With neither a key nor a signal, the terminal is gone. */
		if (!handle_key(tui) && errno != EINTR)
			return;
	}
}

bool tui__is_paused(const struct tui *tui)
{
	return tui->browser.feed == FEED_PAUSED;
}

bool tui__is_done(const struct tui *tui)
{
	return tui->browser.done;
}

struct error *tui__browse(const struct report *report, const struct perf_options *options)
{
	AUTO(tui) *tui = NULL;
	struct error *err = tui__new(options, &tui);
	if (err)
		return err;
	browser__show(&tui->browser, report);
	draw__browser(&tui->browser);
	tui__run(tui);
	return NULL;
}
