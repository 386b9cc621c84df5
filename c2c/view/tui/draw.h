/* Paints a browser with curses. Colour only repeats what the text already says. */
#pragma once

#include "c2c/view/tui/browser.h"

/* Call once, after curses has started. Honours NO_COLOR. */
void draw__start(void);

/* The room that the screen now has for a page. */
size_t draw__page_width(void);
size_t draw__page_height(void);

void draw__browser(const struct browser *browser);
