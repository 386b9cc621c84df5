#include "c2c/analysis/judge/presence.h"

#include "common/base/clock.h"

/* A hit costs up to 20 microseconds. A writer much slower than that cannot hurt a reader. */
#define BUSY_HIT_GAP_NS (60 * NS_PER_US)

void presence__init(struct presence *presence, const struct activity *activity,
		    const struct scale *scale)
{
	*presence = (struct presence){
		.activity = activity,
		.scale = scale,
		.threads = xcalloc(activity->nr_thread_ids, sizeof(*presence->threads)),
	};
}

void presence__exit(struct presence *presence)
{
	free(presence->threads);
	vec__exit(&presence->seen);
}

void presence__clear(struct presence *presence)
{
	vec__for_each(id, &presence->seen)
		presence->threads[*id] = (struct thread_presence){ 0 };
	presence->seen.len = 0;
}

void presence__add(struct presence *presence, const struct touches *touches)
{
	vec__for_each(touch, touches) {
		struct thread_presence *thread = presence__find(presence, touch->thread_id);
		if (!thread)
			continue;
		if (!thread->samples && !thread->hits)
			vec__push(&presence->seen, touch->thread_id);
		if (touch->watched) {
			thread->hits++;
			thread->busy_hits +=
				touch->time_ns - thread->last_hit_ns <= BUSY_HIT_GAP_NS;
			thread->last_hit_ns = touch->time_ns;
		} else {
			thread->samples++;
			thread->writes += touch->written != 0;
		}
	}
}

bool presence__has(const struct presence *presence, uint32_t thread_id)
{
	const struct thread_presence *thread = presence__find(presence, thread_id);
	return thread && (thread->samples || thread->hits);
}

double presence__rate(const struct presence *presence, uint32_t thread_id)
{
	const struct thread_presence *thread = presence__find(presence, thread_id);
	if (!thread || !thread->samples)
		return 0;
	return (double)thread->samples /
	       MAX(presence->activity->ticks_by_thread[thread_id], thread->samples);
}
