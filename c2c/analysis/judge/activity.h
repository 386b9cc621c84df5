/* What the ticks say about the threads, whatever their lines: who ran when, and beside whom. */
#pragma once

#include "c2c/analysis/collect/collector.h"

enum {
	/* The most that a probe can stand for. */
	TICKS_PER_PROBE = 8
};

struct timed_tick {
	struct tick tick;
	uint64_t previous_ns; /* the time of its thread's previous tick */
	bool parallel;	      /* another CPU was busy at the time */
	bool accompanied;     /* by the stricter test that tells how often that was so */
	bool unbroken;	      /* the thread has run without a pause since its previous tick */
};

struct activity {
	SPAN(struct timed_tick) ticks; /* by time */
	SPAN(double) thread_ns;	       /* CPU time, by thread ID */
	double total_ns;
	double busiest_cpu_ns;
	double mean_clock_ns;
	uint32_t shortest_ns; /* of the periods */
	double nr_effective;  /* ticks of equal weight that would tell as much */
	size_t nr_parallel;
	size_t nr_with_address;
	size_t nr_probed;
};

struct activity activity__measure(const struct tick *ticks, size_t nr_ticks);
void activity__exit(struct activity *activity);

/* The tick that gave this access, or NULL for a watchpoint hit or a hardware sample. */
const struct timed_tick *activity__find(const struct activity *activity,
					const struct access *access);

/* For a timeline: how many of the shortest ticks one of this period is worth. */
static inline uint32_t activity__weight_of(const struct activity *activity, uint32_t period_ns)
{
	return period_ns ? (period_ns + activity->shortest_ns / 2) / activity->shortest_ns : 1;
}

/* Whether there are enough probes to stand for the ticks that have none. */
static inline bool activity__is_probed(const struct activity *activity)
{
	return activity->nr_probed &&
	       activity->nr_probed * TICKS_PER_PROBE >= activity->nr_with_address;
}
