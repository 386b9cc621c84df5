/* Whether the threads of a timer recording used a line at the same time. */
#pragma once

#include "c2c/analysis/judge/presence.h"

enum concurrency_kind {
	CONCURRENCY_UNKNOWN,  /* too few samples to tell */
	CONCURRENCY_IN_TURNS, /* the threads keep out of each other's way */
	CONCURRENCY_SAMPLED,
	CONCURRENCY_WATCHED, /* a watchpoint caught a writer that sampling hardly sees */
};

struct concurrency {
	enum concurrency_kind kind;
	uint32_t pairs;	      /* of simultaneous samples, or watchpoint hits */
	bool rules_out_turns; /* even those that are shorter than a period */
	bool may_alternate; /* the closest pairs are missing, as if the threads took quick turns */
};

/* Both need `presence` to hold the touches. */
struct concurrency concurrency__measure(struct presence *presence, const struct touches *touches);

/* Gives MARK_CONTENDED to the accesses during which a rival thread was running. */
void concurrency__mark(const struct presence *presence, const struct touches *touches);
