/* Whole reads and writes, and safe opening of paths that a recording names. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/base/buffer.h"
#include "common/base/error.h"

/* Opens `path` for reading only if it is a regular file, never a FIFO or a device. Else -1. */
int file__open_regular(const char *path);

/* Appends the rest of `fd` to `contents`. */
MUST_CHECK struct error *file__read_all(int fd, struct buffer *contents);

/* The text of a regular file, as in /sys, without trailing newlines; or NULL. The caller frees it.
 */
char *file__read_text(const char *path_format, ...) PRINTF_LIKE(1, 2);

MUST_CHECK struct error *file__write_all(int fd, const void *bytes, size_t size);
