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
#define MAX_FALSE_OVERLAP 0.1 /* of the chance overlaps */
#define MIN_TRUE_OVERLAP 0.5
#define MIN_LINES_BY_LAYOUT 8 /* for a verdict that timing can neither confirm nor refute */

#define HORIZON_NS NS_PER_SECOND
#define NEAR_PAIRS 14 /* that the near range is made wide enough to expect */
#define MIN_NEAR_LIFT 0.5
#define MAX_NEAR_PERIODS 8  /* to confirm simultaneous use */
#define MAX_TURN_PERIODS 64 /* to refute it */

/* These bound the work. */
#define MAX_LINES 4096
#define MAX_TOUCHES_PER_LINE 256
#define MAX_PAIRS 200000

struct pool {
	struct touches touches;
	VEC(size_t) line_ends;
	VEC(uint64_t) lags_ns; /* of each pair */
	uint64_t horizon_ns;
	uint32_t overlaps;
	uint32_t chance;
	uint32_t write_pairs;
};

static void pool__exit(struct pool *pool)
{
	vec__exit(&pool->touches);
	vec__exit(&pool->line_ends);
	vec__exit(&pool->lags_ns);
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
	/* Beyond half the time that the lines were in use, pairs thin out for lack of room. */
	pool->horizon_ns = scale->hardware ? UINT64_MAX : MIN(HORIZON_NS, longest_ns / 2);
}

static void pair_up(struct pool *pool, size_t first, size_t end)
{
	const struct touch *touches = pool->touches.items;
	for (size_t i = first; i < end; i++) {
		for (size_t j = i + 1; j < end; j++) {
			uint64_t lag_ns = touches[j].time_ns - touches[i].time_ns;
			if (lag_ns > pool->horizon_ns)
				break;
			if (!touch__rivals(&touches[i], &touches[j]))
				continue;
			const struct touch *random = &touches[hash__pair(i, j) % pool->touches.len];
			vec__push(&pool->lags_ns, lag_ns);
			pool->overlaps += touch__overlap(&touches[i], &touches[j]) != 0;
			pool->chance += touch__overlap(&touches[i], random) != 0;
			pool->write_pairs += touches[i].written && touches[j].written;
		}
	}
}

static enum verdict verdict_by_layout(const struct pool *pool)
{
	if (pool->chance < MIN_CHANCE)
		return VERDICT_UNCLEAR;
	if (pool->overlaps <= MAX_FALSE_OVERLAP * pool->chance)
		return VERDICT_FALSE_SHARING;
	return pool->overlaps >= MIN_TRUE_OVERLAP * pool->chance ? VERDICT_TRUE_SHARING
								 : VERDICT_MIXED;
}

enum timing {
	TIMING_UNKNOWN,
	TIMING_SIMULTANEOUS,
	TIMING_IN_TURNS,
};

static enum timing judge_timing(const struct pool *pool, const struct scale *scale)
{
	double pairs_per_ns = (double)pool->lags_ns.len / MAX(pool->horizon_ns, 1);
	double near_ns = MAX(NEAR_PAIRS / pairs_per_ns, scale->period_ns / 2.0);
	size_t near_pairs = 0;
	vec__for_each(lag_ns, &pool->lags_ns)
		near_pairs += *lag_ns <= near_ns;

	double periods = near_ns / scale->period_ns;
	if (near_pairs < MIN_NEAR_LIFT * near_ns * pairs_per_ns)
		return periods <= MAX_TURN_PERIODS ? TIMING_IN_TURNS : TIMING_UNKNOWN;
	return periods <= MAX_NEAR_PERIODS ? TIMING_SIMULTANEOUS : TIMING_UNKNOWN;
}

static bool timer_bears_out(const struct pool *pool, enum verdict verdict, enum timing timing)
{
	if (verdict == VERDICT_FALSE_SHARING)
		return timing == TIMING_SIMULTANEOUS ||
		       (timing == TIMING_UNKNOWN && pool->line_ends.len >= MIN_LINES_BY_LAYOUT);
	/* One thread reading what another wrote is also how every queue and pipeline looks. */
	bool several_writers = pool->write_pairs * 4 >= pool->lags_ns.len;
	return verdict == VERDICT_TRUE_SHARING && timing == TIMING_SIMULTANEOUS && several_writers;
}

struct spread spread__judge(const struct line *const *lines, size_t nr_lines,
			    const struct scale *scale)
{
	CLEANUP(pool__exit) struct pool pool = { 0 };
	gather_touches(&pool, lines, nr_lines, scale);
	for (size_t i = 0; i < pool.line_ends.len; i++)
		pair_up(&pool, i ? pool.line_ends.items[i - 1] : 0, pool.line_ends.items[i]);

	struct spread spread = {
		.verdict = verdict_by_layout(&pool),
		.confidence = CONFIDENCE_MEDIUM,
		.pairs = pool.lags_ns.len,
		.overlaps = pool.overlaps,
		.chance = pool.chance,
	};
	if (scale->hardware || spread.verdict == VERDICT_UNCLEAR)
		return spread;

	enum timing timing = judge_timing(&pool, scale);
	if (!timer_bears_out(&pool, spread.verdict, timing))
		spread.verdict = VERDICT_UNCLEAR;
	if (timing != TIMING_SIMULTANEOUS)
		spread.confidence = CONFIDENCE_LOW;
	return spread;
}
