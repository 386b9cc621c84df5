/*
 * A rival that reaches a barrier or a lock waits there for the paused thread, and the probe then
 * sees a quiet line however hard the two fight. That shows in the rival's own ticks, which fall on
 * no write while the pause lasts.
 */
#pragma once

#include "c2c/analysis/judge/model.h"
#include "c2c/analysis/judge/pool.h"

/* The probability that other threads stop writing soon after a thread is paused on these lines. */
double waiting__probability(const struct pool *pool, const struct recording_facts *facts);

static inline bool pool__may_evade_probes(const struct pool *pool)
{
	return pool->rivals_wait >= SUSPECT_PROBABILITY;
}
