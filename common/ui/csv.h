/* Fields for other programs to read. */
#pragma once

#include <stdio.h>

/*
 * Quotes `text` if it holds the separator or a quote. A name that a spreadsheet would run as a
 * formula gets an apostrophe in front.
 */
void csv__print_field(const char *text, const char *separator, FILE *out);
