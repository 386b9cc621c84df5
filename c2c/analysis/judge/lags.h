/* How far apart in time the samples are that rival threads left on the same lines. */
#pragma once

#include "c2c/analysis/judge/presence.h"

/* Observed over expected pairs, below which the threads are taking turns. */
#define TURN_LIFT 0.3

enum {
	LAG_INTERRUPT, /* so close that one CPU's interrupt relieves the other of contention */
	LAG_SHORT,
	NR_LAGS = 12,
};

/* The pairs in a range of lags, and how many there would be if the threads ignored each other. */
struct lag_range {
	double observed;
	double expected;
	double observed_log_lags; /* the sum over the pairs */
	double expected_lags;
};

/* Pairs within half a period, of which one sample writes. All zeroes is an empty count. */
struct lags {
	struct lag_range ranges[NR_LAGS];
};

/* `presence` must hold the touches. */
void lags__add(struct lags *lags, const struct presence *presence, const struct touches *touches);
struct lag_range lags__total(const struct lags *lags);

/* Whether the threads take turns that last at least `min_turn_ns`. */
bool lags__show_turns(const struct lags *lags, double min_turn_ns);

/* Whether the closest pairs are too many for any turns. With few pairs, neither holds. */
bool lags__rule_out_turns(const struct lags *lags);
