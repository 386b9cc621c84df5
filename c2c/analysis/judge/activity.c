#include "c2c/analysis/judge/activity.h"

static int compare_ticks(const void *a, const void *b)
{
	const struct tick *x = a;
	const struct tick *y = b;
	return x->time_ns != y->time_ns ? COMPARE(x->time_ns, y->time_ns) : COMPARE(x->cpu, y->cpu);
}

static void sort_ticks(struct collector *collector)
{
	for (size_t i = 1; i < collector->ticks.len; i++) {
		if (collector->ticks.items[i - 1].time_ns > collector->ticks.items[i].time_ns) {
			vec__sort(&collector->ticks, compare_ticks);
			return;
		}
	}
}

static size_t slot_of(const struct activity *activity, uint64_t time_ns)
{
	uint64_t start_ns = activity->ticks[0].time_ns;
	return MIN((MAX(time_ns, start_ns) - start_ns) / activity->slot_ns, activity->nr_slots - 1);
}

void activity__init(struct activity *activity, struct collector *collector, uint64_t period_ns)
{
	sort_ticks(collector);
	*activity = (struct activity){
		.ticks = collector->ticks.items,
		.nr_ticks = collector->ticks.len,
		.nr_thread_ids = collector->tally.threads.len,
		.ticks_by_thread = xcalloc(collector->tally.threads.len, sizeof(uint32_t)),
	};
	if (!activity->nr_ticks)
		return;

	/* Never more slots than ticks, however long the program slept. */
	uint64_t duration_ns = vec__last(&collector->ticks)->time_ns - activity->ticks[0].time_ns;
	activity->slot_ns = MAX(period_ns, duration_ns / activity->nr_ticks) | 1;
	activity->nr_slots = duration_ns / activity->slot_ns + 1;
	activity->slot_starts = xcalloc(activity->nr_slots, sizeof(size_t));
	size_t filled = 0;
	for (size_t i = 0; i < activity->nr_ticks; i++) {
		activity->ticks_by_thread[activity->ticks[i].thread_id]++;
		for (size_t slot = slot_of(activity, activity->ticks[i].time_ns); filled <= slot;)
			activity->slot_starts[filled++] = i;
	}
}

void activity__exit(struct activity *activity)
{
	free(activity->slot_starts);
	free(activity->ticks_by_thread);
}

size_t activity__seek(const struct activity *activity, uint64_t time_ns)
{
	if (!activity->nr_ticks)
		return 0;
	size_t slot = slot_of(activity, time_ns);
	size_t low = activity->slot_starts[slot];
	size_t high = slot + 1 < activity->nr_slots ? activity->slot_starts[slot + 1]
						    : activity->nr_ticks;
	while (low < high) {
		size_t middle = (low + high) / 2;
		if (activity->ticks[middle].time_ns < time_ns)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

struct tick_range activity__around(const struct activity *activity, uint64_t time_ns,
				   uint64_t reach_ns)
{
	size_t first = activity__seek(activity, time_ns - MIN(time_ns, reach_ns));
	size_t end = activity__seek(activity, time_ns + reach_ns + 1);
	if (end <= first)
		return (struct tick_range){ 0 };
	return (struct tick_range){ activity->ticks + first, end - first };
}

size_t activity__count_parallel(const struct activity *activity, uint64_t reach_ns)
{
	size_t count = 0;
	for (size_t i = 1; i < activity->nr_ticks; i++) {
		const struct tick *before = &activity->ticks[i - 1];
		const struct tick *tick = &activity->ticks[i];
		count += tick->thread_id != before->thread_id && tick->cpu != before->cpu &&
			 tick->time_ns - before->time_ns <= reach_ns;
	}
	return count;
}
