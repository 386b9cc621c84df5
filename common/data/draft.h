/*
 * An output that has no name until it is whole. However the program ends before that, no file is
 * left behind, and an earlier one of that name is untouched.
 */
#pragma once

#include <time.h>

#include "common/data/destination.h"

struct draft {
	int fd;
	const char *path;
	struct destination stream; /* in use if `is_stream` */
};

/* Borrows `path`; "-" is standard output. Call draft__exit() even after a failure. */
MUST_CHECK struct error *draft__init(struct draft *draft, const char *path);
void draft__exit(struct draft *draft);

/* Puts the file in its place, with that time of modification. Only its owner can read it. */
MUST_CHECK struct error *draft__publish(const struct draft *draft, struct timespec modified);
