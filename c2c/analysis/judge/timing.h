/* Whether the threads of a timer recording used some pooled lines at once, or in turns. */
#pragma once

#include "c2c/analysis/judge/pairs.h"

enum timing {
	TIMING_UNKNOWN,
	TIMING_SIMULTANEOUS,
	TIMING_CLOSE, /* no turns of tens of milliseconds, but shorter ones would not show */
	TIMING_IN_TURNS,
};

/* `pool` holds the pairs on each of `lines`. */
enum timing timing__judge(const struct pair_pool *pool, const struct line *const *lines,
			  size_t nr_lines, const struct scale *scale);

size_t timing__pairs_within(const struct pair_pool *pool, double reach_ns);

/* The number that the threads would give if they ignored each other. */
double timing__pairs_due_within(const struct pair_pool *pool, double reach_ns);
