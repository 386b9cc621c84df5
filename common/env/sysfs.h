/* Reading the small files and the folders of /sys and /proc. */
#pragma once

#include "common/base/idset.h"
#include "common/base/vec.h"

struct names {
	char **items;
	size_t len;
	size_t capacity;
};

void names__exit(struct names *names);

#define AUTO_NAMES CLEANUP(names__exit) struct names

/* The entries of a folder, with "node2" before "node10". Empty if it cannot be read. */
struct names sysfs__list(const char *path_format, ...) PRINTF_LIKE(1, 2);

/* The decimal or 0x-prefixed number in a file, or else `fallback`. */
int64_t sysfs__number(int64_t fallback, const char *path_format, ...) PRINTF_LIKE(2, 3);

/* The rest of the first line of `text` that starts with `key` and a colon; or NULL. To be freed. */
char *sysfs__find_value(const char *text, const char *key);
