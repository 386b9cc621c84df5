/*
 * The files that the command gets: the library and the channel. Both are in memory, and are opened
 * through the recorder's /proc/PID/fd. So they leave no litter, need no executable folder, and are
 * still there after the program has closed its descriptors.
 */
#pragma once

#include <stdbool.h>

#include "common/base/error.h"

struct preload_files {
	int library_fd;
	int channel_fd;
	struct channel *channel;
	char *library_path;
	char *channel_path;
};

/* Call preload_files__exit() even after a failure. */
MUST_CHECK struct error *preload_files__init(struct preload_files *files);
void preload_files__exit(struct preload_files *files);

/* Edits this process's environment, so that the programs it executes load the library. */
void preload_files__export(const struct preload_files *files);

/* Whether a mapping of this path is one of the two files. */
bool preload_files__own_path(const char *path);
