#include "c2c/analysis/judge/waiting.h"

/* Lags after a probed tick, as multiples of its pause. The probe itself comes at the pause's end.
 */
#define PAUSED_FROM (1.0 / 3)
#define PAUSED_UNTIL 1.0
#define RESUMED_FROM 2.0
#define RESUMED_UNTIL 6.0

enum {
	/* Bounds the pairs of ticks examined for one pool. So many leave no doubt. */
	PAIR_BUDGET = 20000
};

struct rival_ticks {
	double paused; /* on a write, while the thread was paused */
	double resumed;
	size_t examined;
};

static void count_rivals(struct rival_ticks *count, const struct timed_tick *probed,
			 const struct activity *activity)
{
	const struct tick *own = &probed->tick;
	for (const struct timed_tick *each = probed + 1; each <= vec__last(&activity->ticks);
	     each++) {
		double lag = (double)(each->tick.time_ns - own->time_ns) / own->paused_ns;
		if (lag >= RESUMED_UNTIL || count->examined++ >= PAIR_BUDGET)
			break;
		if (!each->tick.writes || each->tick.cpu == own->cpu)
			continue;
		count->paused += lag >= PAUSED_FROM && lag < PAUSED_UNTIL;
		count->resumed += lag >= RESUMED_FROM;
	}
}

double waiting__probability(const struct pool *pool, const struct recording_facts *facts)
{
	struct rival_ticks count = { 0 };
	vec__for_each(pooled, &pool->lines) {
		vec__for_each(access, &pooled->line->accesses) {
			const struct timed_tick *tick =
				access->probe && count.examined < PAIR_BUDGET
					? access__charged_tick(access, facts)
					: NULL;
			if (tick && tick->tick.paused_ns)
				count_rivals(&count, tick, facts->activity);
		}
	}
	double due = count.resumed * (PAUSED_UNTIL - PAUSED_FROM) / (RESUMED_UNTIL - RESUMED_FROM);
	return probability_of(PRIOR_PROBED - log_odds_of_count(count.paused, due));
}
