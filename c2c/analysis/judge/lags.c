/*
 * Threads that use a line at once are caught on it as often at one lag as at another. Threads that
 * take turns are caught only if a turn ended between the two samples, which is the likelier the
 * further apart those are. The two are told apart by a likelihood ratio, from how the pairs grow
 * with their lag and from how few they are.
 */
#include "c2c/analysis/judge/lags.h"

#include <math.h>

#include "common/base/clock.h"

/* Bounds the work on a line: writes examined, times the ticks around each. */
#define PAIR_BUDGET 32768

/* A sample's time is not quite that of its access, so turns give a few pairs at no lag. */
#define TIME_BLUR_NS (15 * NS_PER_US)

/* Logarithms of likelihood ratios. Turns are looked for in many ways, so they need longer odds. */
#define PROOF_OF_TURNS 10
#define DISPROOF_OF_TURNS 4

/* Any shorter range could be emptied by slow interrupts alone. */
#define FIRST_TURN_RANGE (LAG_SHORT + 1)

static const uint64_t range_ends_us[NR_LAGS] = {
	30, 150, 200, 270, 370, 500, 700, 1000, 1400, 2000, 2800, UINT32_MAX,
};

static struct lag_range *range_of(struct lags *lags, uint64_t lag_ns)
{
	size_t i = 0;
	while (i < NR_LAGS - 1 && lag_ns > range_ends_us[i] * NS_PER_US)
		i++;
	return &lags->ranges[i];
}

static void count_observed(struct lags *lags, const struct touches *touches, size_t at,
			   uint64_t reach_ns)
{
	const struct touch *write = &touches->items[at];
	size_t first = at;
	while (first && write->time_ns - touches->items[first - 1].time_ns <= reach_ns)
		first--;
	for (size_t i = first; i < touches->len; i++) {
		const struct touch *other = &touches->items[i];
		uint64_t lag_ns = time__distance(other->time_ns, write->time_ns);
		if (lag_ns > reach_ns)
			break;
		if (other->watched || !touch__rivals(write, other))
			continue;
		/* A pair of writes is met from both ends. */
		double weight = other->written ? 0.5 : 1;
		struct lag_range *range = range_of(lags, lag_ns);
		range->observed += weight;
		range->observed_log_lags += weight * log(lag_ns + TIME_BLUR_NS);
	}
}

static void count_expected(struct lags *lags, const struct presence *presence,
			   const struct touch *write, uint64_t reach_ns)
{
	struct tick_range ticks = activity__around(presence->activity, write->time_ns, reach_ns);
	vec__for_each(tick, &ticks) {
		const struct thread_presence *other = &presence->threads[tick->thread_id];
		if (!other->samples || tick->thread_id == write->thread_id ||
		    tick->cpu == write->cpu)
			continue;
		double weight = 1 - 0.5 * other->writes / other->samples;
		double pairs = weight * presence__rate(presence, tick->thread_id);
		uint64_t lag_ns = time__distance(tick->time_ns, write->time_ns);
		struct lag_range *range = range_of(lags, lag_ns);
		range->expected += pairs;
		range->expected_lags += pairs * (lag_ns + TIME_BLUR_NS);
	}
}

void lags__add(struct lags *lags, const struct presence *presence, const struct touches *touches)
{
	size_t writes = 0;
	vec__for_each(id, &presence->seen)
		writes += presence->threads[*id].writes;
	const struct activity *activity = presence->activity;
	size_t ticks_per_slot = activity->nr_ticks / MAX(activity->nr_slots, 1) + 1;
	size_t stride = writes * ticks_per_slot / PAIR_BUDGET + 1;

	uint64_t reach_ns = presence->scale->period_ns / 2;
	for (size_t i = 0, seen = 0; i < touches->len; i++) {
		const struct touch *touch = &touches->items[i];
		if (!touch->written || touch->watched || seen++ % stride)
			continue;
		count_observed(lags, touches, i, reach_ns);
		count_expected(lags, presence, touch, reach_ns);
	}
}

static struct lag_range sum_ranges(const struct lags *lags, size_t first, size_t last)
{
	struct lag_range sum = { 0 };
	for (size_t i = first; i <= last; i++) {
		sum.observed += lags->ranges[i].observed;
		sum.expected += lags->ranges[i].expected;
		sum.observed_log_lags += lags->ranges[i].observed_log_lags;
		sum.expected_lags += lags->ranges[i].expected_lags;
	}
	return sum;
}

struct lag_range lags__total(const struct lags *lags)
{
	return sum_ranges(lags, 0, NR_LAGS - 1);
}

static double mean_lag_ns(struct lag_range pairs)
{
	return pairs.expected > 0 ? pairs.expected_lags / pairs.expected : TIME_BLUR_NS;
}

/* Each pair is likelier under turns than under simultaneous use by its lag over the mean lag. */
static double log_odds_by_growth(struct lag_range pairs)
{
	return pairs.observed_log_lags - pairs.observed * log(mean_lag_ns(pairs));
}

/* As a Poisson count. Plenty of pairs prove nothing, since turns can give as many. */
static double log_odds_by_number(struct lag_range pairs)
{
	return fmax(pairs.observed * log(TURN_LIFT) + pairs.expected * (1 - TURN_LIFT), 0);
}

static double log_odds_of_turns(const struct lags *lags, size_t last)
{
	struct lag_range pairs = sum_ranges(lags, LAG_INTERRUPT, last);
	/* The very closest pairs speak against growth when present, but not for it when absent. */
	double growth = fmin(log_odds_by_growth(pairs),
			     log_odds_by_growth(sum_ranges(lags, LAG_SHORT, last)));
	return growth + log_odds_by_number(pairs);
}

bool lags__show_turns(const struct lags *lags, double min_turn_ns)
{
	/* Pairs stop growing at the length of a turn, so each range is tried as the last. */
	for (size_t last = FIRST_TURN_RANGE; last < NR_LAGS; last++) {
		/* Where all CPUs tick together, the lags cover far less than the range. */
		double covered_ns = 2 * (mean_lag_ns(sum_ranges(lags, 0, last)) - TIME_BLUR_NS);
		if (covered_ns >= min_turn_ns && log_odds_of_turns(lags, last) >= PROOF_OF_TURNS)
			return true;
	}
	return false;
}

bool lags__rule_out_turns(const struct lags *lags)
{
	return log_odds_of_turns(lags, FIRST_TURN_RANGE) <= -DISPROOF_OF_TURNS;
}
