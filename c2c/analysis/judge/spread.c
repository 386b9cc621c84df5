/*
 * Pairs of samples that rival threads left on one line are pooled over all the lines. If they
 * overlap far less often than two random accesses would, the threads keep to bytes of their own.
 *
 * Hardware has already shown that the lines move. A timer has not, so its pairs must also be as
 * common at short lags as at long ones, which they are not when a buffer is handed over or reused.
 */
#include "c2c/analysis/judge/spread.h"

#include <math.h>

#include "c2c/analysis/judge/pairs.h"

#define MIN_CHANCE 8
#define MIN_COLUMN_PAIRS 6
#define MAX_FALSE_OVERLAP 0.1 /* of the chance overlaps */
#define MIN_TRUE_OVERLAP 0.5
#define CLOSEST_CHANCE 10     /* overlaps to expect of the closest pairs; 1 in 2,000 gives 1 or 0 */
#define MIN_LINES_BY_LAYOUT 8 /* for a verdict that timing does not confirm */

#define NEAR_PAIRS 14 /* that the near range is made wide enough to expect */
#define MIN_NEAR_LIFT 0.5
#define MAX_NEAR_PERIODS 8
#define MAX_LOOSE_PERIODS 64

#define FEWEST_NEIGHBOURS 8 /* lines in a group */
#define MOST_NEIGHBOURS 128
/* At the very same moment, threads that chase each other over an array are apart too. */
#define MIN_NEIGHBOUR_PERIODS 1.5

#define MAX_UNMET_PAIRS                                                          \
	5 /* that were due at one moment; none comes less than once in 100 times \
	   */

#define MAX_COLUMN_TOUCHES 256

/*
 * In an array dealt out by turns, each thread has the same bytes of every line. That shows in pairs
 * of samples from any two lines, which are plentiful where pairs on one line are scarce.
 */
static bool threads_keep_to_columns(const struct pair_pool *pool)
{
	const struct touch *touches = pool->touches.items;
	size_t len = MIN(pool->touches.len, MAX_COLUMN_TOUCHES);
	uint32_t pairs[2] = { 0 };
	uint32_t overlaps[2] = { 0 };
	for (size_t i = 0; i < len; i++) {
		for (size_t j = i + 1; j < len; j++) {
			bool rivals = touches[i].thread_id != touches[j].thread_id;
			pairs[rivals]++;
			overlaps[rivals] += touch__overlap(&touches[i], &touches[j]) != 0;
		}
	}
	double chance = (double)overlaps[false] / MAX(pairs[false], 1) * pairs[true];
	return chance >= MIN_CHANCE && overlaps[true] <= MAX_FALSE_OVERLAP * chance;
}

static enum verdict verdict_by_layout(const struct pair_pool *pool)
{
	if (pool->chance < MIN_CHANCE) {
		bool apart = pool->pairs.len >= MIN_COLUMN_PAIRS && !pool->overlaps;
		return apart && threads_keep_to_columns(pool) ? VERDICT_FALSE_SHARING
							      : VERDICT_UNCLEAR;
	}
	if (pool->overlaps <= MAX_FALSE_OVERLAP * pool->chance)
		return VERDICT_FALSE_SHARING;
	return pool->overlaps >= MIN_TRUE_OVERLAP * pool->chance ? VERDICT_TRUE_SHARING
								 : VERDICT_MIXED;
}

enum timing {
	TIMING_UNKNOWN,
	TIMING_SIMULTANEOUS,
	TIMING_CLOSE, /* no turns of tens of milliseconds, but shorter ones would not show */
	TIMING_IN_TURNS,
};

static size_t count_pairs_within(const struct pair_pool *pool, double reach_ns)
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

/* The number of pairs within `reach_ns` if the threads ignored each other. */
static double pairs_due_within(const struct pair_pool *pool, double reach_ns)
{
	double far_ns = far_range_ns(pool);
	return MAX(count_pairs_within(pool, far_ns), 1) * reach_ns / far_ns;
}

/* The pairs within so many periods, over those that were due. */
static double lift_within(const struct pair_pool *pool, double periods, const struct scale *scale)
{
	/* Where all CPUs tick together, lags are whole periods, so the range ends between two. */
	double reach_ns = (ceil(periods - 0.5) + 0.5) * scale->period_ns;
	return count_pairs_within(pool, reach_ns) / pairs_due_within(pool, reach_ns);
}

static enum timing judge_timing(const struct pair_pool *pool, double min_periods,
				const struct scale *scale)
{
	double periods = MAX(NEAR_PAIRS / pairs_due_within(pool, scale->period_ns), min_periods);
	if (periods * scale->period_ns > far_range_ns(pool) / 2 || periods > MAX_LOOSE_PERIODS)
		return TIMING_UNKNOWN;
	if (lift_within(pool, periods, scale) < MIN_NEAR_LIFT)
		return TIMING_IN_TURNS;
	return periods <= MAX_NEAR_PERIODS ? TIMING_SIMULTANEOUS : TIMING_CLOSE;
}

static bool pairs_are_scarce(const struct pair_pool *pool, const struct scale *scale)
{
	return pairs_due_within(pool, MIN_NEIGHBOUR_PERIODS * scale->period_ns) < NEAR_PAIRS;
}

static int compare_places(const void *a, const void *b)
{
	const struct memory_key *left = &(*(const struct line *const *)a)->key;
	const struct memory_key *right = &(*(const struct line *const *)b)->key;
	return COMPARE(left->backing, right->backing) ?: COMPARE(left->offset, right->offset);
}

/*
 * Where pairs are scarce, the near range can be longer than a turn. A buffer changes hands as a
 * whole, though, so pairs on neighbouring lines show its turns too, and there are more of them.
 */
static bool buffers_change_hands(const struct line *const *lines, size_t nr_lines,
				 const struct scale *scale)
{
	AUTO_VEC(const struct line *) by_place = { 0 };
	for (size_t i = 0; i < nr_lines; i++)
		vec__push(&by_place, lines[i]);
	vec__sort(&by_place, compare_places);
	for (size_t group = FEWEST_NEIGHBOURS; group <= MOST_NEIGHBOURS; group *= 4) {
		CLEANUP(pair_pool__exit) struct pair_pool pool;
		pair_pool__init(&pool, by_place.items, nr_lines, group, scale);
		if (judge_timing(&pool, MIN_NEIGHBOUR_PERIODS, scale) == TIMING_IN_TURNS)
			return true;
		if (!pairs_are_scarce(&pool, scale))
			break;
	}
	return false;
}

/* Tasks that pass between threads share their bytes too, but are never caught at one moment. */
static bool may_have_met(const struct pair_pool *pool, const struct scale *scale)
{
	double moment_ns = scale->period_ns / 2.0;
	return count_pairs_within(pool, moment_ns) ||
	       (pool->nr_groups >= MIN_LINES_BY_LAYOUT &&
		pairs_due_within(pool, moment_ns) < MAX_UNMET_PAIRS);
}

static bool timer_bears_out(const struct pair_pool *pool, enum verdict verdict, enum timing timing,
			    const struct scale *scale)
{
	if (verdict == VERDICT_FALSE_SHARING)
		return timing == TIMING_SIMULTANEOUS ||
		       (timing != TIMING_IN_TURNS && pool->nr_groups >= MIN_LINES_BY_LAYOUT);
	/* One thread reading what another wrote is also how every queue and pipeline looks. */
	bool several_writers = pool->write_pairs * 4 >= pool->pairs.len;
	return verdict == VERDICT_TRUE_SHARING && timing == TIMING_SIMULTANEOUS &&
	       several_writers && may_have_met(pool, scale);
}

static int compare_lags(const void *a, const void *b)
{
	const struct pair *left = a;
	const struct pair *right = b;
	return COMPARE(left->lag_ns, right->lag_ns) ?: COMPARE(right->overlaps, left->overlaps) ?:
		COMPARE(left->chance, right->chance);
}

/* Slots that pass from thread to thread overlap over a whole run, but not in the closest pairs. */
static void allow_for_moving_tasks(struct pair_pool *pool, struct spread *spread)
{
	struct spread closest = {
		.verdict = VERDICT_FALSE_SHARING,
		.confidence = spread->confidence,
		.tasks_move = true,
	};
	vec__sort(&pool->pairs, compare_lags);
	while (closest.pairs < pool->pairs.len && closest.chance < CLOSEST_CHANCE) {
		const struct pair *pair = &pool->pairs.items[closest.pairs++];
		closest.overlaps += pair->overlaps;
		closest.chance += pair->chance;
	}
	if (closest.overlaps <= MAX_FALSE_OVERLAP * closest.chance)
		*spread = closest;
}

struct spread spread__judge(const struct line *const *lines, size_t nr_lines,
			    const struct scale *scale)
{
	CLEANUP(pair_pool__exit) struct pair_pool pool;
	pair_pool__init(&pool, lines, nr_lines, 1, scale);

	struct spread spread = {
		.verdict = verdict_by_layout(&pool),
		.confidence = CONFIDENCE_MEDIUM,
		.pairs = pool.pairs.len,
		.overlaps = pool.overlaps,
		.chance = pool.chance,
	};
	if (!scale->hardware && spread.verdict != VERDICT_UNCLEAR) {
		enum timing timing = judge_timing(&pool, 0.5, scale);
		if (!timer_bears_out(&pool, spread.verdict, timing, scale) ||
		    (pairs_are_scarce(&pool, scale) &&
		     buffers_change_hands(lines, nr_lines, scale)))
			spread.verdict = VERDICT_UNCLEAR;
		if (timing == TIMING_UNKNOWN)
			spread.confidence = CONFIDENCE_LOW;
	}
	if (spread.verdict == VERDICT_TRUE_SHARING)
		allow_for_moving_tasks(&pool, &spread);
	return spread;
}
