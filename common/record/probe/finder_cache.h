/* What a prober reads from the runtime of a paused thread's process, if that has one. */
#pragma once

#include "common/decode/infer.h"
#include "common/record/pipeline/context.h"
#include "common/record/runtimes/finder.h"

enum {
	FINDER_CACHE_PROCESSES = 4
};

/* The processes that one prober saw last. All zeroes is none. */
struct finder_cache {
	struct watched_process {
		int32_t pid;
		uint32_t generation;   /* of the runtimes, when the writer was asked */
		struct finder *finder; /* NULL if it has no runtime */
	} processes[FINDER_CACHE_PROCESSES];
};

void finder_cache__exit(struct finder_cache *finders);

/* NULL if the process has no runtime that is known. Never waits for the writer. */
struct finder *finder_cache__find(struct finder_cache *finders, struct record_context *context,
				  int32_t pid);

/*
 * Fills a zeroed `paused_reads` with the goroutine and the object of the charged access, and
 * `with_evidence` the other accesses' too. Returns false if the objects hold for the tick only if
 * its thread has stayed paused.
 */
bool finder__read_paused(struct finder *finder, const struct thread_state *thread_state,
			 const struct inference *inference, bool with_evidence,
			 struct paused_reads *paused_reads);
