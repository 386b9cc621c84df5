/* Where a recording goes: a private file that replaces the previous one, or a stream. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/base/error.h"

struct destination {
	int fd;
	char *path;	/* for messages, and of the file unless it is a stream */
	char *old_path; /* where the previous file went, or NULL */
	bool is_stream; /* standard output, a FIFO or a device */
};

/* Whether writing to `path` would make or replace a regular file. */
bool destination__names_file(const char *path);

/* "-" is standard output. Call destination__exit() even after a failure. */
MUST_CHECK struct error *destination__init(struct destination *dest, const char *path);
void destination__exit(struct destination *dest);

/* Removes the file, and puts the previous one back. */
void destination__discard(struct destination *dest);

/*
 * Another recorder in the same folder may have moved or replaced the file. Sets `path` to where it
 * is now, after saving it under a new name if need be, and warns of the change.
 */
MUST_CHECK struct error *destination__keep(struct destination *dest);

/* A stream ignores `offset`. */
MUST_CHECK struct error *destination__write(const struct destination *dest, uint64_t offset,
					    const void *bytes, size_t size);
