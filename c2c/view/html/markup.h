/* The one way in which text from a report enters the page. */
#pragma once

#include <stdio.h>

/* Safe in an element and in a quoted attribute. */
void markup__text(FILE *out, const char *text);

/* `open` and `close` are markup, and `text` is escaped between them. */
void markup__between(FILE *out, const char *open, const char *text, const char *close);
