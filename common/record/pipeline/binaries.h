/*
 * The binaries that samples lead into: their build IDs for the file, their bytes for the cache.
 * One without a build ID is known by a digest of its contents, and JIT code by its perf map.
 */
#pragma once

#include <pthread.h>

#include "common/record/pipeline/output.h"
#include "common/record/pipeline/perf_maps.h"
#include "common/resolve/machine.h"

/* All zeroes has seen none, and reads none. */
struct binaries {
	struct hashmap seen;
	struct perf_maps perf_maps;
	bool reading;
	pthread_t reader;
	int queue[2]; /* a pipe that takes the reader its work */
	/* The rest is the reader's while it runs. */
	bool caching;
	const char *recording;
	int cache_lock;			     /* or -1; meaningful if `caching` */
	VEC(struct build_id_record) digests; /* which own their paths */
};

/*
 * From now on, reads them for their digests and, with `caching`, copies them into the build-ID
 * cache. A thread does that, so as not to hold up the rings. Borrows the recording's path.
 */
MUST_CHECK struct error *binaries__start(struct binaries *binaries, const char *recording,
					 bool caching);

/* Waits for that thread, and sends the digests and what is needed of the perf maps. */
void binaries__finish(struct binaries *binaries, struct output *output);
void binaries__exit(struct binaries *binaries);

/* Sends the build ID of the place's binary, the first time that it is seen. */
void binaries__note(struct binaries *binaries, struct output *output, const struct place *place);

/* The same for the code at `vaddr`, whose line in a perf map is kept too. */
void binaries__note_code(struct binaries *binaries, struct output *output,
			 const struct place *place, uint64_t vaddr);

/* Takes any record but a sample, to learn when processes start and end. */
void binaries__note_task(struct binaries *binaries, struct output *output,
			 const struct record *record);
