/* Whether the threads of a timer recording used a line at the same time. */
#pragma once

#include "c2c/analysis/judge/activity.h"
#include "c2c/analysis/judge/touches.h"

enum concurrency_kind {
	CONCURRENCY_UNKNOWN,  /* too few samples to tell */
	CONCURRENCY_IN_TURNS, /* the threads keep out of each other's way */
	CONCURRENCY_SAMPLED,
	CONCURRENCY_WATCHED, /* a watchpoint caught a writer that sampling hardly sees */
};

struct concurrency {
	enum concurrency_kind kind;
	uint32_t pairs;	    /* of simultaneous samples, or watchpoint hits */
	bool may_alternate; /* the closest pairs are missing, as if the threads took quick turns */
};

/* How often each thread was seen on the lines at hand. */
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
bool presence__has(const struct presence *presence, uint32_t thread_id);

/* Both need `presence` to hold the touches. */
struct concurrency concurrency__measure(struct presence *presence, const struct touches *touches);

/* Gives MARK_CONTENDED to the accesses during which a rival thread was running. */
void concurrency__mark(const struct presence *presence, const struct touches *touches);
