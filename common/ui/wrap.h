/*
 * Measures and wraps UTF-8 text by the columns that it takes on a terminal. Lines break between
 * words, and a name with its template arguments is one word. A word that is wider than the line
 * breaks into pieces after its punctuation. An identifier is never split, so it can be searched
 * for.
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

/* Folds the template arguments of each word that is too wide. The caller frees the result. */
char *wrap__fold(const char *text, size_t width);

/*
 * Fits a text into one line. It loses its template arguments first and then its middle, since the
 * end of a name holds its line number or its member. The caller frees the result.
 */
char *wrap__shorten(const char *text, size_t width);

/* The narrowest widths at which `text` wraps without breaking a name, and without overflowing. */
size_t wrap__widest_name(const char *text);
size_t wrap__widest_piece(const char *text);

/* Returns the length in bytes of the first line of `*text`, and moves `*text` to the next. */
size_t wrap__take_line(const char **text, size_t width);

/* Prints `label` after `indent` spaces, then `text`, whose later lines hang under its first. */
void wrap__print(FILE *out, size_t indent, size_t width, const char *label, const char *text);
