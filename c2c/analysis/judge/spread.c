/*
 * Pairs of samples that rival threads left on one line are pooled over all the lines. If they
 * overlap far less often than two random accesses would, the threads keep to bytes of their own.
 *
 * Hardware has already shown that the lines move. A timer has not, so their timing must agree too.
 */
#include "c2c/analysis/judge/spread.h"

#include "c2c/analysis/judge/timing.h"

#define MIN_CHANCE 8
#define MIN_COLUMN_PAIRS 6
#define MAX_FALSE_OVERLAP 0.1 /* of the chance overlaps */
#define MIN_TRUE_OVERLAP 0.5
#define CLOSEST_CHANCE 10     /* overlaps to expect of the closest pairs; 1 in 2,000 gives 1 or 0 */
#define MIN_LINES_BY_LAYOUT 8 /* for a verdict that timing does not confirm */
#define MAX_COLUMN_TOUCHES 256

/* With this many pairs due at one moment, chance gives none less than once in 100 times. */
#define MAX_UNMET_PAIRS 5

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

/* Tasks that pass between threads share their bytes too, but are never caught at one moment. */
static bool may_have_met(const struct pair_pool *pool, const struct scale *scale)
{
	double moment_ns = scale->period_ns / 2.0;
	return timing__pairs_within(pool, moment_ns) ||
	       (pool->nr_groups >= MIN_LINES_BY_LAYOUT &&
		timing__pairs_due_within(pool, moment_ns) < MAX_UNMET_PAIRS);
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
		enum timing timing = timing__judge(&pool, lines, nr_lines, scale);
		if (!timer_bears_out(&pool, spread.verdict, timing, scale))
			spread.verdict = VERDICT_UNCLEAR;
		if (timing == TIMING_UNKNOWN)
			spread.confidence = CONFIDENCE_LOW;
	}
	if (spread.verdict == VERDICT_TRUE_SHARING)
		allow_for_moving_tasks(&pool, &spread);
	return spread;
}
