/* Pairs of samples that rival threads left close together in memory, pooled over many lines. */
#pragma once

#include "c2c/analysis/judge/touches.h"
#include "common/base/clock.h"

/* A timer's samples that are further apart make no pair. */
#define PAIR_HORIZON_NS NS_PER_SECOND

struct pair {
	uint64_t lag_ns;
	bool overlaps;
	bool chance; /* whether a random partner would have overlapped */
};

struct pair_pool {
	struct touches touches;
	VEC(struct pair) pairs;
	size_t nr_groups;
	uint64_t longest_ns; /* that any group was in use */
	uint32_t overlaps;
	uint32_t chance;
	uint32_t write_pairs;
};

/*
 * Pairs the samples within each aligned group of `group_lines` lines, which must come in a row.
 * Large inputs are thinned.
 */
void pair_pool__init(struct pair_pool *pool, const struct line *const *lines, size_t nr_lines,
		     size_t group_lines, const struct scale *scale);
void pair_pool__exit(struct pair_pool *pool);
