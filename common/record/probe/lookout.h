/* What a prober reads from the runtime of a paused thread's process, if that has one. */
#pragma once

#include "common/decode/infer.h"
#include "common/record/pipeline/scene.h"
#include "common/record/runtimes/finder.h"

enum {
	LOOKOUT_PROCESSES = 4
};

/* The processes that one prober saw last. All zeroes is none. */
struct lookout {
	struct watched_process {
		int32_t pid;
		uint32_t generation;   /* of the runtimes, when the writer was asked */
		struct finder *finder; /* NULL if it has no runtime */
	} processes[LOOKOUT_PROCESSES];
};

void lookout__exit(struct lookout *lookout);

/* NULL if the process has no runtime that is known. Never waits for the writer. */
struct finder *lookout__find(struct lookout *lookout, struct scene *scene, int32_t pid);

/*
 * Fills a zeroed `sighting` with the goroutine and the object of the charged access, and
 * `with_evidence` the other accesses' too. Returns false if the objects hold for the tick only if
 * its thread has stayed paused.
 */
bool lookout__sight(struct finder *finder, const struct moment *moment,
		    const struct inference *inference, bool with_evidence,
		    struct sighting *sighting);
