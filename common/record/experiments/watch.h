/* Finds who writes a hot line, by arming write watchpoints on it for a moment. */
#pragma once

#include "common/record/experiments/hot.h"
#include "common/record/inference/snapshot.h"
#include "common/record/kernel/ring.h"

/* In the list of the kernel's events, that of the raw hits. */
#define WATCHPOINT_EVENT_NAME "watchpoint"

struct watch;

/* Adds its event to `kernel_events`. Hits go to `take_hit` as records of that event. */
struct watch *watch__new(struct record_context *context, struct evlist *kernel_events,
			 ring_reader take_hit, void *ctx);
void watch__free(struct watch *watch);

/* Moves the current burst on, or starts one if a line calls for it and the budget allows. */
MUST_CHECK struct error *watch__advance(struct watch *watch, struct hot_lines *hot,
					uint64_t now_ns);

/* When watch__advance() is next due; UINT64_MAX while nothing is armed. */
uint64_t watch__deadline_ns(const struct watch *watch);

/* Passes on the hits so far. */
MUST_CHECK struct error *watch__drain(struct watch *watch);

/* Works out the write behind a hit. */
void watch__explain_hit(struct snapshot *hit, struct inferred_access *write);
