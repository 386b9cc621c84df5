/* Which part of a page is on the screen, and which of its entries is selected. */
#pragma once

#include "c2c/view/tui/page.h"

struct viewport {
	size_t top; /* the first line shown */
	size_t left;
	size_t height;
	uint64_t selected; /* the key of an entry */
};

/* After the page or the height changed: selects the first entry if the selected one is gone. */
void viewport__settle(struct viewport *viewport, const struct page *page);

/* Scrolls no further than it takes to show the selected entry. */
void viewport__reveal(struct viewport *viewport, const struct page *page);

/* Selects the next entry if it is in sight or just beyond, and else scrolls by a line. */
void viewport__step(struct viewport *viewport, const struct page *page, int direction);

/* Scrolls by `nr_lines`, upwards if negative, and takes the selection along. */
void viewport__scroll(struct viewport *viewport, const struct page *page, long nr_lines);

/* Shows the line, and selects the entry that holds it, if one does. */
void viewport__go_to(struct viewport *viewport, const struct page *page, size_t line);
