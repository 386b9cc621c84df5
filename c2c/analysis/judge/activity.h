/* Which threads were running at any moment of a timer recording. */
#pragma once

#include "c2c/analysis/collect/collector.h"

struct activity {
	const struct tick *ticks; /* by time */
	size_t nr_ticks;
	size_t *slot_starts; /* the first tick of each slot of time */
	size_t nr_slots;
	uint64_t slot_ns;
	uint32_t *ticks_by_thread; /* by thread ID */
	size_t nr_thread_ids;
};

struct tick_range {
	const struct tick *items;
	size_t len;
};

static inline uint64_t time__distance(uint64_t a_ns, uint64_t b_ns)
{
	return a_ns > b_ns ? a_ns - b_ns : b_ns - a_ns;
}

/* Sorts the collector's ticks and borrows them. */
void activity__init(struct activity *activity, struct collector *collector, uint64_t period_ns);
void activity__exit(struct activity *activity);

/* The index of the first tick at or after `time_ns`. */
size_t activity__seek(const struct activity *activity, uint64_t time_ns);

/* The ticks no further than `reach_ns` from `time_ns`. */
struct tick_range activity__around(const struct activity *activity, uint64_t time_ns,
				   uint64_t reach_ns);

/* How many ticks came within `reach_ns` after one of another thread on another CPU. */
size_t activity__count_parallel(const struct activity *activity, uint64_t reach_ns);
