/*
 * Threads that use lines at the same time leave pairs of samples as often at short lags as at long
 * ones. They do not when a buffer is handed over or reused.
 */
#include "c2c/analysis/judge/timing.h"

#include <math.h>

#include "c2c/analysis/judge/neighbours.h"

#define NEAR_PAIRS 14 /* that the near range is made wide enough to expect */
#define MIN_NEAR_LIFT 0.5
#define MAX_NEAR_PERIODS 8
#define MAX_LOOSE_PERIODS 64

#define FEWEST_NEIGHBOURS 8
/* At the very same moment, threads that chase each other over an array are apart too. */
#define MIN_NEIGHBOUR_PERIODS 1.5

size_t timing__pairs_within(const struct pair_pool *pool, double reach_ns)
{
	size_t pairs = 0;
	vec__for_each(pair, &pool->pairs)
		pairs += pair->lag_ns <= reach_ns;
	return pairs;
}

/* Beyond half the time that the lines were in use, pairs thin out for lack of room. */
static double far_range_ns(const struct pair_pool *pool)
{
	return MAX(MIN(PAIR_HORIZON_NS, pool->longest_ns / 2), 1);
}

double timing__pairs_due_within(const struct pair_pool *pool, double reach_ns)
{
	double far_ns = far_range_ns(pool);
	return MAX(timing__pairs_within(pool, far_ns), 1) * reach_ns / far_ns;
}

/* The pairs within so many periods, over those that were due. */
static double lift_within(const struct pair_pool *pool, double periods, const struct scale *scale)
{
	/* Where all CPUs tick together, lags are whole periods, so the range ends between two. */
	double reach_ns = (ceil(periods - 0.5) + 0.5) * scale->period_ns;
	return timing__pairs_within(pool, reach_ns) / timing__pairs_due_within(pool, reach_ns);
}

static enum timing judge_pool(const struct pair_pool *pool, double min_periods,
			      const struct scale *scale)
{
	double periods =
		MAX(NEAR_PAIRS / timing__pairs_due_within(pool, scale->period_ns), min_periods);
	if (periods * scale->period_ns > far_range_ns(pool) / 2 || periods > MAX_LOOSE_PERIODS)
		return TIMING_UNKNOWN;
	if (lift_within(pool, periods, scale) < MIN_NEAR_LIFT)
		return TIMING_IN_TURNS;
	return periods <= MAX_NEAR_PERIODS ? TIMING_SIMULTANEOUS : TIMING_CLOSE;
}

static bool pairs_are_scarce(const struct pair_pool *pool, const struct scale *scale)
{
	return timing__pairs_due_within(pool, MIN_NEIGHBOUR_PERIODS * scale->period_ns) <
	       NEAR_PAIRS;
}

/*
 * Where pairs are scarce, the near range can be longer than a turn. A buffer changes hands as a
 * whole, though, so pairs on neighbouring lines show its turns too, and there are more of them.
 */
static bool buffers_change_hands(const struct line *const *lines, size_t nr_lines,
				 const struct scale *scale)
{
	CLEANUP(neighbours__exit) struct neighbours by_place;
	neighbours__init(&by_place, lines, nr_lines);
	for (size_t group = FEWEST_NEIGHBOURS; group <= MOST_NEIGHBOURS; group *= 4) {
		CLEANUP(pair_pool__exit) struct pair_pool pool;
		pair_pool__init(&pool, by_place.items, nr_lines, group, scale);
		if (judge_pool(&pool, MIN_NEIGHBOUR_PERIODS, scale) == TIMING_IN_TURNS)
			return true;
		if (!pairs_are_scarce(&pool, scale))
			break;
	}
	return false;
}

enum timing timing__judge(const struct pair_pool *pool, const struct line *const *lines,
			  size_t nr_lines, const struct scale *scale)
{
	if (pairs_are_scarce(pool, scale) && buffers_change_hands(lines, nr_lines, scale))
		return TIMING_IN_TURNS;
	return judge_pool(pool, 0.5, scale);
}
