/*
 * Pairs of samples that rival threads left on one line are pooled over all the lines. If they
 * overlap far less often than two random accesses would, the threads keep to bytes of their own.
 *
 * Hardware has already shown that the lines move. A timer has not, so its pairs must also be as
 * common at short lags as at long ones, which they are not when a buffer is handed over or reused.
 */
#include "c2c/analysis/judge/spread.h"

#include "common/base/clock.h"

#define MIN_CHANCE 8
#define MIN_COLUMN_PAIRS 6
#define MAX_FALSE_OVERLAP 0.1 /* of the chance overlaps */
#define MIN_TRUE_OVERLAP 0.5
#define CLOSEST_CHANCE 10     /* overlaps to expect of the closest pairs; 1 in 2,000 gives 1 or 0 */
#define MIN_LINES_BY_LAYOUT 8 /* for a verdict that timing does not confirm */

#define HORIZON_NS NS_PER_SECOND
#define NEAR_PAIRS 14 /* that the near range is made wide enough to expect */
#define MIN_NEAR_LIFT 0.5
#define MAX_NEAR_PERIODS 8
#define MAX_LOOSE_PERIODS 64

/* These bound the work. */
#define MAX_LINES 4096
#define MAX_TOUCHES_PER_LINE 256
#define MAX_PAIRS 60000

struct pair {
	uint64_t lag_ns;
	bool overlaps;
	bool chance; /* whether a random partner would have overlapped */
};

struct pool {
	struct touches touches;
	VEC(size_t) line_ends;
	VEC(struct pair) pairs;
	uint64_t longest_ns; /* that any line was in use */
	uint32_t overlaps;
	uint32_t chance;
	uint32_t write_pairs;
};

static void pool__exit(struct pool *pool)
{
	vec__exit(&pool->touches);
	vec__exit(&pool->line_ends);
	vec__exit(&pool->pairs);
}

static void gather_touches(struct pool *pool, const struct line *const *lines, size_t nr_lines,
			   const struct scale *scale)
{
	struct touches touches = { 0 };
	uint64_t longest_ns = 0;
	size_t pairs = 0;
	for (size_t i = 0; i < nr_lines && pairs < MAX_PAIRS; i += nr_lines / MAX_LINES + 1) {
		struct line part = *lines[i];
		part.accesses.len = MIN(part.accesses.len, 4 * MAX_TOUCHES_PER_LINE);
		touches__load(&touches, &part, scale);
		size_t start = pool->touches.len;
		vec__for_each(touch, &touches)
			if ((!touch->watched || scale->hardware) &&
			    pool->touches.len - start < MAX_TOUCHES_PER_LINE)
				vec__push(&pool->touches, *touch);
		vec__push(&pool->line_ends, pool->touches.len);

		size_t added = pool->touches.len - start;
		pairs += added * added / 2;
		if (added)
			longest_ns = MAX(longest_ns, vec__last(&pool->touches)->time_ns -
							     pool->touches.items[start].time_ns);
	}
	vec__exit(&touches);
	pool->longest_ns = longest_ns;
}

static void pair_up(struct pool *pool, size_t first, size_t end, uint64_t horizon_ns)
{
	const struct touch *touches = pool->touches.items;
	for (size_t i = first; i < end; i++) {
		for (size_t j = i + 1; j < end; j++) {
			uint64_t lag_ns = touches[j].time_ns - touches[i].time_ns;
			if (lag_ns > horizon_ns)
				break;
			if (!touch__rivals(&touches[i], &touches[j]))
				continue;
			const struct touch *random = &touches[hash__pair(i, j) % pool->touches.len];
			struct pair pair = {
				.lag_ns = lag_ns,
				.overlaps = touch__overlap(&touches[i], &touches[j]) != 0,
				.chance = touch__overlap(&touches[i], random) != 0,
			};
			vec__push(&pool->pairs, pair);
			pool->overlaps += pair.overlaps;
			pool->chance += pair.chance;
			pool->write_pairs += touches[i].written && touches[j].written;
		}
	}
}

/*
 * In an array dealt out by turns, each thread has the same bytes of every line. That shows in pairs
 * of samples from any two lines, which are plentiful where pairs on one line are scarce.
 */
static bool threads_keep_to_columns(const struct pool *pool)
{
	const struct touch *touches = pool->touches.items;
	size_t len = MIN(pool->touches.len, MAX_TOUCHES_PER_LINE);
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

static enum verdict verdict_by_layout(const struct pool *pool)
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

static size_t count_pairs_within(const struct pool *pool, double reach_ns)
{
	size_t pairs = 0;
	vec__for_each(pair, &pool->pairs)
		pairs += pair->lag_ns <= reach_ns;
	return pairs;
}

static enum timing judge_timing(const struct pool *pool, const struct scale *scale)
{
	/* Beyond half the time that the lines were in use, pairs thin out for lack of room. */
	double far_ns = MAX(MIN(HORIZON_NS, pool->longest_ns / 2), 1);
	double pairs_per_ns = MAX(count_pairs_within(pool, far_ns), 1) / far_ns;
	double near_ns = MAX(NEAR_PAIRS / pairs_per_ns, scale->period_ns / 2.0);
	double periods = near_ns / scale->period_ns;
	if (near_ns > far_ns / 2 || periods > MAX_LOOSE_PERIODS)
		return TIMING_UNKNOWN;
	if (count_pairs_within(pool, near_ns) < MIN_NEAR_LIFT * near_ns * pairs_per_ns)
		return TIMING_IN_TURNS;
	return periods <= MAX_NEAR_PERIODS ? TIMING_SIMULTANEOUS : TIMING_CLOSE;
}

static bool timer_bears_out(const struct pool *pool, enum verdict verdict, enum timing timing)
{
	if (verdict == VERDICT_FALSE_SHARING)
		return timing == TIMING_SIMULTANEOUS ||
		       (timing != TIMING_IN_TURNS && pool->line_ends.len >= MIN_LINES_BY_LAYOUT);
	/* One thread reading what another wrote is also how every queue and pipeline looks. */
	bool several_writers = pool->write_pairs * 4 >= pool->pairs.len;
	return verdict == VERDICT_TRUE_SHARING && timing == TIMING_SIMULTANEOUS && several_writers;
}

static int compare_lags(const void *a, const void *b)
{
	const struct pair *left = a;
	const struct pair *right = b;
	return COMPARE(left->lag_ns, right->lag_ns) ?: COMPARE(right->overlaps, left->overlaps) ?:
		COMPARE(left->chance, right->chance);
}

/* Slots that pass from thread to thread overlap over a whole run, but not in the closest pairs. */
static void allow_for_moving_tasks(struct pool *pool, struct spread *spread)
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
	CLEANUP(pool__exit) struct pool pool = { 0 };
	gather_touches(&pool, lines, nr_lines, scale);
	uint64_t horizon_ns = scale->hardware ? UINT64_MAX : HORIZON_NS;
	for (size_t i = 0; i < pool.line_ends.len; i++)
		pair_up(&pool, i ? pool.line_ends.items[i - 1] : 0, pool.line_ends.items[i],
			horizon_ns);

	struct spread spread = {
		.verdict = verdict_by_layout(&pool),
		.confidence = CONFIDENCE_MEDIUM,
		.pairs = pool.pairs.len,
		.overlaps = pool.overlaps,
		.chance = pool.chance,
	};
	if (!scale->hardware && spread.verdict != VERDICT_UNCLEAR) {
		enum timing timing = judge_timing(&pool, scale);
		if (!timer_bears_out(&pool, spread.verdict, timing))
			spread.verdict = VERDICT_UNCLEAR;
		if (timing == TIMING_UNKNOWN)
			spread.confidence = CONFIDENCE_LOW;
	}
	if (spread.verdict == VERDICT_TRUE_SHARING)
		allow_for_moving_tasks(&pool, &spread);
	return spread;
}
