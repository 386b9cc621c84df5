/* How often each thread was seen on the lines at hand. */
#pragma once

#include "c2c/analysis/judge/activity.h"
#include "c2c/analysis/judge/touches.h"

struct thread_presence {
	uint32_t samples;
	uint32_t writes;
	uint32_t hits;
	uint32_t busy_hits; /* that closely followed another */
	uint64_t last_hit_ns;
};

struct presence {
	const struct activity *activity;
	const struct scale *scale;
	struct thread_presence *threads; /* by thread ID */
	VEC(uint32_t) seen;
};

void presence__init(struct presence *presence, const struct activity *activity,
		    const struct scale *scale);
void presence__exit(struct presence *presence);
void presence__clear(struct presence *presence);
void presence__add(struct presence *presence, const struct touches *touches);

/* NULL for a thread that a watchpoint caught, but no tick ever did. */
static inline struct thread_presence *presence__find(const struct presence *presence,
						     uint32_t thread_id)
{
	return thread_id < presence->activity->nr_thread_ids ? &presence->threads[thread_id] : NULL;
}

bool presence__has(const struct presence *presence, uint32_t thread_id);

/* The fraction of a thread's ticks that show it on the lines. */
double presence__rate(const struct presence *presence, uint32_t thread_id);
