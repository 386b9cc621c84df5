/*
 * When one thread wakes another and goes to sleep, the last tick of one falls near the first tick
 * of the other, which looks like simultaneous use. Two signs show that threads really overlap.
 *
 * A thread's clock stops while it sleeps, so two of its ticks that are one period apart prove that
 * it ran in between. Threads that often enter the kernel seldom give that proof. But their ticks
 * come at every lag alike, whereas across a handover short lags are the rarest.
 */
#include "c2c/analysis/judge/handover.h"

#define UNBROKEN_PERIODS 1.25 /* the CPUs' periods differ a little, and interrupts come late */
#define MIN_ENCLOSED_SHARE 0.17
/* This takes in 6% of even lags, and under 1% across handovers that come every 0.05 periods. */
#define CLOSE_PERIODS 0.03
#define MIN_CLOSE_SHARE 0.03
#define MIN_SIGNS 3
#define MAX_WRITES 1024

static bool is_rival(const struct presence *presence, const struct touch *write,
		     const struct tick *tick)
{
	return tick->thread_id != write->thread_id && tick->cpu != write->cpu &&
	       presence__has(presence, tick->thread_id);
}

static bool encloses(const struct presence *presence, const struct tick *tick, uint64_t time_ns)
{
	uint64_t reach_ns = UNBROKEN_PERIODS * presence->scale->period_ns;
	struct tick_range ticks = activity__around(presence->activity, tick->time_ns, reach_ns);
	vec__for_each(other, &ticks)
		if (other->thread_id == tick->thread_id &&
		    (other->time_ns <= time_ns) != (tick->time_ns <= time_ns))
			return true;
	return false;
}

static void add_write(struct meetings *meetings, const struct presence *presence,
		      const struct touch *write)
{
	uint64_t period_ns = presence->scale->period_ns;
	struct tick_range ticks =
		activity__around(presence->activity, write->time_ns, period_ns / 2);
	bool met = false;
	bool close = false;
	bool enclosed = false;
	vec__for_each(tick, &ticks) {
		if (!is_rival(presence, write, tick))
			continue;
		met = true;
		close |= time__distance(tick->time_ns, write->time_ns) <= CLOSE_PERIODS * period_ns;
		enclosed = enclosed || encloses(presence, tick, write->time_ns);
	}
	meetings->all += met;
	meetings->close += close;
	meetings->enclosed += enclosed;
}

void meetings__add(struct meetings *meetings, const struct presence *presence,
		   const struct touches *touches)
{
	size_t writes = 0;
	vec__for_each(touch, touches)
		writes += touch->written != 0;
	size_t stride = writes / MAX_WRITES + 1;
	size_t seen = 0;
	vec__for_each(touch, touches)
		if (touch->written && seen++ % stride == 0)
			add_write(meetings, presence, touch);
}

bool meetings__are_handovers(const struct meetings *meetings)
{
	return meetings->enclosed < MAX(MIN_SIGNS, MIN_ENCLOSED_SHARE * meetings->all) &&
	       meetings->close < MAX(MIN_SIGNS, MIN_CLOSE_SHARE * meetings->all);
}
