/* Lists of paths, and the folders that they lead through. */
#pragma once

#include "common/base/error.h"
#include "common/base/vec.h"

/* Owns its strings; all zeroes is an empty list. */
struct paths {
	char **items;
	size_t len;
	size_t capacity;
};

void paths__exit(struct paths *paths);

#define AUTO_PATHS CLEANUP(paths__exit) struct paths

/* Takes `path`, which may be NULL. */
void paths__take(struct paths *paths, char *path);

/* Adds what lies in `folder`, by name. A folder that cannot be read counts as empty. */
void paths__add_entries(struct paths *paths, const char *folder);

/* Everything before the last slash, or ".". The caller frees it. */
char *path__folder(const char *path);

/* What follows `folder` in `path`: "" or "/a/b". NULL if the path is elsewhere. */
const char *path__below(const char *path, const char *folder);

MUST_CHECK struct error *path__make_parents(const char *path);
