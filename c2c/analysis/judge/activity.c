#include "c2c/analysis/judge/activity.h"

#include <math.h>

#include "common/base/search.h"

enum {
	MAX_TIES = 1024
};

static int compare_ticks(const void *a, const void *b)
{
	const struct tick *x = &((const struct timed_tick *)a)->tick;
	const struct tick *y = &((const struct timed_tick *)b)->tick;
	return COMPARE(x->time_ns, y->time_ns) ?: COMPARE(x->cpu, y->cpu);
}

/* Two periods, because a rival that is in a system call gives no tick. */
#define PARALLEL_REACH 2.0
/* Half a period each way, and some drift, holds one tick of a rival that runs all the time. */
#define COMPANY_REACH 0.6

/* `reach` is in periods. */
static bool run_side_by_side(const struct tick *earlier, const struct tick *later, double reach)
{
	return earlier->thread_id != later->thread_id &&
	       (earlier->cpu != later->cpu || later->cpu < 0) &&
	       later->time_ns - earlier->time_ns <= reach * MAX(earlier->clock_ns, later->clock_ns);
}

/* Either neighbour may be NULL. */
static bool has_rival(const struct tick *before, const struct tick *tick, const struct tick *after,
		      double reach)
{
	return (before && run_side_by_side(before, tick, reach)) ||
	       (after && run_side_by_side(tick, after, reach));
}

/* A tick's nearest rivals are the last before and the first after its own run of ticks. */
static void find_parallel(struct activity *activity)
{
	struct timed_tick *ticks = activity->ticks.items;
	for (size_t first = 0, end; first < activity->ticks.len; first = end) {
		for (end = first + 1; end < activity->ticks.len; end++)
			if (ticks[end].tick.cpu != ticks[first].tick.cpu || ticks[end].tick.cpu < 0)
				break;
		const struct tick *before = first ? &ticks[first - 1].tick : NULL;
		const struct tick *after = end < activity->ticks.len ? &ticks[end].tick : NULL;
		for (size_t i = first; i < end; i++) {
			ticks[i].parallel =
				has_rival(before, &ticks[i].tick, after, PARALLEL_REACH);
			ticks[i].accompanied =
				has_rival(before, &ticks[i].tick, after, COMPANY_REACH);
			activity->nr_parallel += ticks[i].parallel;
		}
	}
}

static void add_up(struct activity *activity)
{
	AUTO_FREE uint64_t *last_ns = xcalloc(activity->thread_ns.len, sizeof(*last_ns));
	AUTO_FREE double *cpu_ns = xcalloc(ENV_MAX_CPUS, sizeof(*cpu_ns));
	double squares = 0;
	vec__for_each(each, &activity->ticks) {
		const struct tick *tick = &each->tick;
		each->previous_ns = last_ns[tick->thread_id];
		/* Timers drift, and interrupts wait. */
		each->unbroken =
			tick->time_ns - each->previous_ns <= tick->clock_ns + tick->clock_ns / 4;
		activity->mean_clock_ns += (double)tick->clock_ns / activity->ticks.len;
		activity->shortest_ns = MIN(activity->shortest_ns ?: UINT32_MAX, tick->period_ns);
		squares += (double)tick->period_ns * tick->period_ns;
		last_ns[tick->thread_id] = tick->time_ns;
		activity->thread_ns.items[tick->thread_id] += tick->period_ns;
		activity->total_ns += tick->period_ns;
		activity->busiest_cpu_ns = fmax(activity->busiest_cpu_ns,
						cpu_ns[MAX(tick->cpu, 0)] += tick->period_ns);
		activity->nr_with_address += tick->has_address;
		activity->nr_probed += tick->paused_ns != 0;
	}
	activity->nr_effective = activity->total_ns * activity->total_ns / fmax(squares, 1);
}

struct activity activity__measure(const struct tick *ticks, size_t nr_ticks)
{
	struct activity activity = {
		.ticks = { xreallocarray(NULL, nr_ticks, sizeof(struct timed_tick)), nr_ticks },
	};
	bool sorted = true;
	for (size_t i = 0; i < nr_ticks; i++) {
		activity.ticks.items[i] = (struct timed_tick){ .tick = ticks[i] };
		activity.thread_ns.len =
			MAX(activity.thread_ns.len, ticks[i].thread_id + (size_t)1);
		sorted &= !i || ticks[i - 1].time_ns <= ticks[i].time_ns;
	}
	if (!sorted)
		vec__sort(&activity.ticks, compare_ticks);
	activity.thread_ns.items = xcalloc(activity.thread_ns.len, sizeof(double));
	add_up(&activity);
	find_parallel(&activity);
	return activity;
}

void activity__exit(struct activity *activity)
{
	free(activity->ticks.items);
	free(activity->thread_ns.items);
}

const struct timed_tick *activity__find(const struct activity *activity,
					const struct access *access)
{
	const struct timed_tick *ticks = activity->ticks.items;
	size_t low =
		PARTITION_POINT(i, activity->ticks.len, ticks[i].tick.time_ns < access->time_ns);
	/* Only in a damaged file do more ticks than CPUs have one time. */
	size_t end = MIN(activity->ticks.len, low + MAX_TIES);
	for (; low < end && ticks[low].tick.time_ns == access->time_ns; low++)
		if (ticks[low].tick.thread_id == access->thread->id)
			return &ticks[low];
	return NULL;
}
