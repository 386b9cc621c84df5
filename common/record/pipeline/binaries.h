/* The binaries that samples lead into: their build IDs for the file, their bytes for the cache. */
#pragma once

#include <pthread.h>

#include "common/record/pipeline/output.h"
#include "common/resolve/machine.h"

/* All zeroes has seen none, and caches none. */
struct binaries {
	struct hashmap seen;
	bool caching;
	pthread_t copier;
	int queue[2]; /* a pipe that takes the copier its work */
};

/* From now on, copies them into the build-ID cache, on a thread so as not to hold up the rings. */
MUST_CHECK struct error *binaries__start_caching(struct binaries *binaries);

/* Waits for the copies. */
void binaries__exit(struct binaries *binaries);

/* Sends the build ID of the place's binary, the first time that it is seen. */
void binaries__note(struct binaries *binaries, struct output *output, const struct place *place);
