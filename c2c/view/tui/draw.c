#include "c2c/view/tui/draw.h"

#include <curses.h>

enum {
	GUTTER = 2, /* holds the mark of the selection */
	NR_BARS = 2,
	MIN_PAGE_WIDTH = 20,
};

void draw__start(void)
{
	const char *no_colour = getenv("NO_COLOR");
	if ((no_colour && *no_colour) || !has_colors())
		return;
	start_color();
	short background = use_default_colors() == OK ? -1 : COLOR_BLACK;
	for (short colour = COLOR_RED; colour <= COLOR_CYAN; colour++)
		init_pair(colour, colour, background);
}

/* Nothing, unless draw__start() turned colours on. */
static attr_t coloured(short colour)
{
	return COLORS ? COLOR_PAIR(colour) : A_NORMAL;
}

size_t draw__page_width(void)
{
	return MAX(COLS - GUTTER, MIN_PAGE_WIDTH);
}

size_t draw__page_height(void)
{
	return MAX(LINES - NR_BARS, 1);
}

static attr_t attributes_of(enum line_style style)
{
	const attr_t attributes[NR_STYLES] = {
		[STYLE_HEADING] = A_BOLD,
		[STYLE_TITLES] = A_UNDERLINE,
		[STYLE_CODE] = A_BOLD | coloured(COLOR_GREEN),
		[STYLE_HOT] = A_BOLD | coloured(COLOR_RED),
		[STYLE_FALSE_SHARING] = coloured(COLOR_RED),
		[STYLE_TRUE_SHARING] = coloured(COLOR_CYAN),
	};
	return attributes[style];
}

/* As much of `text` as fits between `x` and the right edge. */
static void put(int y, int x, attr_t attributes, const char *text)
{
	if (x >= COLS)
		return;
	AUTO_FREE char *shown = xstrndup(text, wrap__clip(text, COLS - x));
	/* Outside a UTF-8 locale, curses would spell each byte out and overrun the line. */
	if (MB_CUR_MAX == 1) {
		char *to = shown;
		for (const char *from = shown; *from; from++)
			if ((*from & 0xc0) != 0x80)
				*to++ = *from & 0x80 ? '?' : *from;
		*to = '\0';
	}
	attrset(attributes);
	mvaddstr(y, x, shown);
}

static void fill(int y, attr_t attributes)
{
	mvhline(y, 0, ' ' | attributes, COLS);
}

static void draw_bar(int y, const char *left, const char *right)
{
	int right_x = MAX(COLS - (int)wrap__width(right, strlen(right)), 1);
	AUTO_FREE char *fitted = wrap__shorten(left, right_x - 1);
	fill(y, A_REVERSE);
	put(y, 1, A_REVERSE, fitted);
	put(y, right_x, A_REVERSE | A_BOLD, right);
}

static void colour_bytes(int y, const struct page_line *line, size_t left)
{
	static const short colours[] = { COLOR_CYAN,	COLOR_YELLOW, COLOR_GREEN,
					 COLOR_MAGENTA, COLOR_BLUE,   COLOR_RED };
	attr_t colour = coloured(colours[line->thread_number % ARRAY_SIZE(colours)]);
	size_t end = MIN(strcspn(line->text, " "), left + COLS - GUTTER);
	for (size_t at = left; at < end; at++) {
		int x = GUTTER + at - left;
		if (line->text[at] == MARK_WRITTEN)
			put(y, x, colour | A_REVERSE, (char[]){ MARK_WRITTEN, '\0' });
		else if (line->text[at] == MARK_READ)
			put(y, x, colour | A_BOLD, (char[]){ MARK_READ, '\0' });
	}
}

static void draw_page(const struct browser *browser)
{
	const struct viewport *viewport = browser__viewport(browser);
	const struct page *page = browser->page;
	const struct page_entry *selected = page__find_entry(page, viewport->selected);
	size_t end = MIN(page->lines.len, viewport->top + viewport->height);
	for (size_t at = viewport->top; at < end; at++) {
		const struct page_line *line = &page->lines.items[at];
		int y = 1 + at - viewport->top;
		attr_t attributes = attributes_of(line->style);
		if (selected && at == selected->first_line) {
			attributes = A_REVERSE | A_BOLD;
			fill(y, attributes);
			put(y, 0, attributes, ">");
		} else if (at == browser->found_line) {
			put(y, 0, A_BOLD, "*");
		}
		put(y, GUTTER, attributes, line->text + wrap__clip(line->text, viewport->left));
		if (line->style == STYLE_BYTES && COLS > GUTTER)
			colour_bytes(y, line, viewport->left);
	}
}

void draw__browser(const struct browser *browser)
{
	const struct viewport *viewport = browser__viewport(browser);
	size_t nr_lines = browser->page->lines.len;
	AUTO_FREE char *title = document__title(browser->catalogue.report);
	AUTO_FREE char *mode = browser__mode(browser);
	AUTO_FREE char *hint = browser__hint(browser);
	AUTO_FREE char *position =
		xasprintf(" %zu/%zu ", MIN(nr_lines, viewport->top + viewport->height), nr_lines);

	erase();
	draw_bar(0, title, mode);
	draw_page(browser);
	draw_bar(LINES - 1, hint, nr_lines > viewport->height ? position : "");
	refresh();
}
