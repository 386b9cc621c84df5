/* Repeatable random numbers for property tests. */
#pragma once

#include "common/base/hashmap.h"

struct rng {
	uint64_t seed;
	uint64_t count;
};

static inline uint64_t rng__next(struct rng *rng)
{
	return hash__pair(++rng->count, rng->seed);
}

static inline uint64_t rng__below(struct rng *rng, uint64_t limit)
{
	return rng__next(rng) % limit;
}
