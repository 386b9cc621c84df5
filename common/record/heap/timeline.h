/*
 * Replays the library's reports in time order, in step with the samples, so that the threads and
 * heaps here are those of the moment of the sample in hand.
 */
#pragma once

#include "common/base/cleanup.h"
#include "common/record/channel/registry.h"
#include "common/record/heap/heap.h"

struct traced_thread {
	struct thread_facts facts;
	struct traced_image *image;
	bool area_sent;
};

struct traced_image {
	struct member *member;
	struct heap *heap;
	VEC(struct traced_thread *) threads; /* that have not ended */
	bool begun;
};

struct timeline;

struct timeline *timeline__new(struct heap_ledger *ledger);
void timeline__free(struct timeline *timeline);

/* Queues what has been reported up to the registry's horizon. */
void timeline__collect(struct timeline *timeline, struct registry *registry);

/* Queues the ends of the threads that the registry is about to dismiss. Call once a round. */
void timeline__end_round(struct timeline *timeline, const struct registry *registry);

/* Applies what is queued, up to `stamp`. */
void timeline__advance(struct timeline *timeline, uint64_t stamp);

/* The process has executed a new program at `stamp`, which may not have loaded the library. */
void timeline__note_exec(struct timeline *timeline, int32_t pid, uint64_t stamp);

struct traced_image *timeline__find_image(const struct timeline *timeline, int32_t pid);
struct traced_thread *timeline__find_thread(const struct timeline *timeline, int32_t tid);
