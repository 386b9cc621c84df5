/*
 * Names with template arguments, as in C++ and Rust. The arguments make up most of such a name and
 * say the least about it, so they are what a table leaves out first.
 */
#pragma once

#include <stddef.h>

#include "common/base/buffer.h"

/* The length of the word at `text`. It ends at a newline, or at a space outside any arguments. */
size_t template_name__length(const char *text);

/*
 * Appends `length` bytes of `text`, with "<...>" for the arguments that lie within
 * `depth` others. For 1, "map<int, vector<char>>::at" becomes "map<int, vector<...>>::at".
 */
void template_name__fold(struct buffer *out, const char *text, size_t length, int depth);
