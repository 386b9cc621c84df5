/* Finds the objects around addresses, for one of the recorder's threads and in one runtime. */
#pragma once

#include "common/record/runtimes/runtime.h"

struct finder;

/* Holds a reference to `runtime`. A prober's finder may not wait for another thread. */
struct finder *finder__new(struct runtime *runtime, bool may_wait);
void finder__free(struct finder *finder);

const struct runtime *finder__runtime(const struct finder *finder);

/*
 * For addresses that the heap may hold. Fills in the present epoch, and the objects that now lie at
 * `vaddrs`, as far as a few dozen reads go. It is for the caller to show that the sample is of the
 * same epoch. Returns true if the finder's previous call found that epoch too.
 */
bool finder__look(struct finder *finder, const struct thread_state *thread_state,
		  const uint64_t *vaddrs, size_t nr_vaddrs, struct paused_reads *paused_reads);

/* NULL if it has none there. */
const struct heap_object *paused_reads__find(const struct paused_reads *paused_reads,
					     uint64_t vaddr);
