/*
 * A copy of the project, in which to patch, build and run. The user's own files are then never
 * touched, whatever ends c2c. Build systems write down absolute paths, so those are redirected.
 */
#pragma once

#include "c2c/fix/job.h"

/* A folder under its one or two names, and where its copy is. */
struct path_map {
	const char *from;
	const char *alias; /* or NULL */
	const char *to;
};

/* `text` with each path into the folder leading into the copy. The caller frees it. */
char *path_map__redirect(const struct path_map *map, const char *text);

/* Refuses a folder that is too large for `nr_copies` of it to be made in `scratch`. */
MUST_CHECK struct error *copy__check_size(const char *folder, const char *scratch, int nr_copies);

/* Keeps the files' times, so that a build need not start from nothing. Skips `scratch`. */
MUST_CHECK struct error *copy__make(const struct path_map *map, const char *scratch);

/* Makes every source file look edited, so that the build compiles them all. */
void copy__touch_sources(const char *folder);
