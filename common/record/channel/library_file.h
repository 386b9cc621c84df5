/*
 * The library as a file that the command's loaders can open. They print an error if it has gone,
 * and a static program hands its name on to children at any later time and under any user. So it is
 * kept in a cache folder. Without one, it is a file in memory behind the recorder's /proc/PID/fd.
 */
#pragma once

#include <stdbool.h>

#include "common/base/error.h"

struct library_file {
	char *path;
	int memory_fd; /* -1 if the file outlives the recorder */
};

/* Call library_file__exit() even after a failure. */
MUST_CHECK struct error *library_file__init(struct library_file *file);
void library_file__exit(struct library_file *file);

/* Edits this process's environment, so that the programs it executes load the library. */
void library_file__export(const struct library_file *file);

/* Whether a mapping of this path is the library. */
bool library_file__is_own_path(const char *path);

/* Whether it is a process's channel. */
bool library_file__is_channel(const char *path);
