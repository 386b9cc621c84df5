/*
 * Measures and wraps UTF-8 text by the columns that it takes on a terminal. Lines break at spaces,
 * and a long word after its punctuation. An identifier is never split, so it can be searched for.
 */
#pragma once

#include <stddef.h>
#include <stdio.h>

/* The width of text reports. */
enum {
	PAGE_WIDTH = 100
};

/* PAGE_WIDTH, or less if `out` is a narrower terminal. */
size_t wrap__page_width(FILE *out);

size_t wrap__width(const char *text, size_t length);

/* How many bytes of `text` fit in `width` columns, in whole characters. */
size_t wrap__clip(const char *text, size_t width);

/*
 * Replaces the middle of a text that is too wide by "...", since the end of a name holds its line
 * number or its member. The caller frees the result.
 */
char *wrap__shorten(const char *text, size_t width);

/* The narrowest width at which `text` wraps without overflowing. */
size_t wrap__min_width(const char *text);

/* Returns the length in bytes of the first line of `*text`, and moves `*text` to the next. */
size_t wrap__take_line(const char **text, size_t width);

/* Prints `label` after `indent` spaces, then `text`, whose later lines hang under its first. */
void wrap__print(FILE *out, size_t indent, size_t width, const char *label, const char *text);
