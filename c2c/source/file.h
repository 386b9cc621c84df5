/* Reads the source files that debug information names, which may be any path at all. */
#pragma once

#include <time.h>

/*
 * The text, or NULL unless `path` is a readable regular file of at most 16 MiB without a NUL byte.
 * The caller frees it. `modified` may be NULL.
 */
char *source_file__read(const char *path, struct timespec *modified);

/* Where the line after that of `at` starts, or the end of the text. */
const char *source__next_line(const char *at);
