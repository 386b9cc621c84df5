/*
 * A pair is two ticks of rival threads on one line, of which at least one writes. Threads that use
 * the line at once give as many pairs at one lag as at another. Threads that take turns give a pair
 * only if a turn ended in between, so their closest pairs are missing. The pairs within a few
 * periods say how many close ones are due, and the close ones are then a Poisson count.
 *
 * A probe makes the test sharp, because a paused thread hands nothing over. Its rival's tick during
 * the pause shows simultaneous use, however short the turns are.
 */
#include "c2c/analysis/judge/coincidence.h"

#include "c2c/analysis/judge/crowding.h"
#include "c2c/analysis/judge/model.h"

/* A tick's time is this uncertain, and no thread wakes another in less. */
#define BLUR_NS (10 * NS_PER_US)
/* A rival that waits for a paused thread has left the line by then, however long the pause is. */
#define STAY_NS (2 * BLUR_NS)

enum {
	/* Bounds the pairs examined on one line. So many leave no doubt. */
	PAIR_BUDGET = 50000,
	/* Where pairs on one line are scarce, those within 8 lines count, and then within 64. */
	GROUP_GROWTH = 8,
	LARGEST_GROUP = 64,
};

/* All that one tick or hit did to one line. */
struct visit {
	const struct access *access;
	bool writes;
	bool charged;
};

struct visits {
	struct visit *items;
	size_t len;
	size_t capacity;
};

struct pair_count {
	double observed; /* within the horizon */
	double writes;	 /* those of them whose later tick writes */
	double due;	 /* there, if the threads used the line evenly over its whole life */
	double log_ratios[NR_TURNS]; /* the sum of the close pairs' log likelihood ratios */
	uint32_t close;
	uint32_t instant; /* those within STAY_NS, which no pause can have affected */
	uint32_t anchors; /* the earlier ticks that were tried */
};

/* How likely the pair is if the threads take turns, over how likely it is if they do not. */
static double lift_under_turns(const struct timed_tick *earlier, const struct timed_tick *later,
			       bool probed, enum turn turn)
{
	uint64_t lag_ns = later->tick.time_ns - earlier->tick.time_ns;
	if (probed)
		return lag_ns < earlier->tick.paused_ns ||
				       (later->tick.paused_ns && lag_ns <= BLUR_NS)
			       ? STRAY_RATE
			       : 1;
	/* The earlier thread may just have woken the later one. */
	if (!later->unbroken && lag_ns > BLUR_NS)
		return 1;
	return fmin((lag_ns + BLUR_NS) / (turn == TURN_SHORT ? SHORT_TURN_NS : USUAL_TURN_NS), 1);
}

static uint64_t horizon_ns(const struct recording_facts *facts)
{
	return HORIZON_PERIODS * facts->scale->period_ns;
}

static bool are_rivals(const struct tick *a, const struct tick *b)
{
	return a->thread_id != b->thread_id && a->cpu != b->cpu;
}

struct contrast coincidence__contrast(const struct recording_facts *facts)
{
	const struct activity *activity = facts->activity;
	const struct timed_tick *ticks = activity->ticks.items;
	bool probed = activity__is_probed(activity);
	double pairs = 0;
	double anchors = 0;
	double paused_ns = 0;
	struct contrast contrast = { 0 };
	for (size_t n = 0; n < activity->ticks.len && pairs < PAIR_BUDGET; n++) {
		size_t i = hash__pair(n, 0) % activity->ticks.len;
		anchors += ticks[i].tick.has_address;
		paused_ns += ticks[i].tick.paused_ns;
		for (size_t j = i + 1; ticks[i].tick.has_address && j < activity->ticks.len; j++) {
			if (ticks[j].tick.time_ns - ticks[i].tick.time_ns > horizon_ns(facts))
				break;
			contrast.horizon_ticks +=
				ticks[j].tick.thread_id == ticks[i].tick.thread_id;
			if (!are_rivals(&ticks[i].tick, &ticks[j].tick))
				continue;
			pairs++;
			contrast.instant_share +=
				ticks[j].tick.time_ns - ticks[i].tick.time_ns <= STAY_NS;
			for (enum turn turn = 0; turn < NR_TURNS; turn++)
				contrast.shares[turn] +=
					1 - lift_under_turns(&ticks[i], &ticks[j], probed, turn);
		}
	}
	for (enum turn turn = 0; turn < NR_TURNS; turn++)
		contrast.shares[turn] *= (probed ? RELIEF : 1) / fmax(pairs, 1);
	contrast.instant_share /= fmax(pairs, 1);
	contrast.left_by_waiting = fmin(STAY_NS * anchors / fmax(paused_ns, 1), 1);
	contrast.horizon_ticks = fmax(contrast.horizon_ticks / fmax(anchors, 1), HORIZON_PERIODS);
	return contrast;
}

static void add_visits(struct visits *visits, const struct line *line)
{
	const struct access *previous = NULL;
	vec__for_each(access, &line->accesses) {
		if (access->data_src || access->flags & ACCESS_WATCHED)
			continue;
		if (!previous || previous->time_ns != access->time_ns ||
		    previous->thread != access->thread)
			vec__push(visits, (struct visit){ .access = access });
		vec__last(visits)->writes |= access->flags & ACCESS_WRITE;
		vec__last(visits)->charged |= access->period_ns != 0;
		previous = access;
	}
}

static bool make_pair(const struct visit *a, const struct visit *b)
{
	return (a->writes || b->writes) && access__rivals(a->access, b->access);
}

static void add_pair(struct pair_count *count, const struct access *earlier,
		     const struct access *later, const struct activity *activity)
{
	count->observed++;
	count->instant += later->time_ns - earlier->time_ns <= STAY_NS;
	if (later->time_ns - earlier->time_ns > USUAL_TURN_NS)
		return;
	const struct timed_tick *first = activity__find(activity, earlier);
	const struct timed_tick *second = activity__find(activity, later);
	for (enum turn turn = 0; first && second && turn < NR_TURNS; turn++) {
		double lift = lift_under_turns(first, second, activity__is_probed(activity), turn);
		count->log_ratios[turn] -= log(lift);
		count->close += turn == TURN_USUAL && lift < 1;
	}
}

static struct pair_count count_pairs(const struct visits *visits,
				     const struct recording_facts *facts)
{
	struct pair_count count = { 0 };
	if (visits->len < 2)
		return count;
	const struct visit *items = visits->items;
	double life_ns = vec__last(visits)->access->time_ns - items->access->time_ns;
	/* The first and the last visit mark the life out, and so say nothing about the rate. */
	double within_horizon =
		(visits->len - 2) * horizon_ns(facts) / fmax(life_ns, horizon_ns(facts));
	size_t stride = visits->len * within_horizon / PAIR_BUDGET + 1;
	for (size_t i = 0; i < visits->len; i += stride) {
		if (!items[i].charged)
			continue;
		count.anchors++;
		if (life_ns > 2 * horizon_ns(facts) &&
		    make_pair(&items[i], &items[hash__pair(i, visits->len) % visits->len]))
			count.due += within_horizon;
		for (size_t j = i + 1; j < visits->len; j++) {
			if (items[j].access->time_ns - items[i].access->time_ns > horizon_ns(facts))
				break;
			if (!make_pair(&items[i], &items[j]))
				continue;
			add_pair(&count, items[i].access, items[j].access, facts->activity);
			count.writes += items[j].writes;
		}
	}
	return count;
}

static double close_pairs_due(struct pair_count count, struct contrast contrast, enum turn turn)
{
	return contrast.shares[turn] * fmax(count.observed, count.due);
}

/* With `most_odds`, one line cannot settle the question for the others. */
static void pair_count__add(struct pair_count *sum, struct pair_count count,
			    struct contrast contrast, double most_odds)
{
	sum->observed += count.observed;
	sum->due += count.due;
	sum->close += count.close;
	for (enum turn turn = 0; turn < NR_TURNS; turn++)
		sum->log_ratios[turn] += fmin(count.log_ratios[turn],
					      close_pairs_due(count, contrast, turn) + most_odds);
}

static bool has_enough_pairs(struct pair_count count, struct contrast contrast)
{
	return close_pairs_due(count, contrast, TURN_SHORT) >= 2 * DECISIVE;
}

/* Against the likeliest turns. Long ones empty the whole horizon, which shows soonest. */
static double log_odds_of_pairs(struct pair_count count, struct contrast contrast)
{
	double against_short =
		count.log_ratios[TURN_SHORT] - close_pairs_due(count, contrast, TURN_SHORT);
	double against_usual =
		count.log_ratios[TURN_USUAL] - close_pairs_due(count, contrast, TURN_USUAL);
	return fmin(against_short + SHORT_TURN_HANDICAP, against_usual) +
	       fmin(log_odds_of_count(count.observed, count.due), 0);
}

/* Turns by the clock give an instant pair only if one ends between its two ticks. */
static double log_odds_against_clock(struct pair_count count, struct contrast contrast)
{
	double lift = (double)STAY_NS / SHORT_TURN_NS;
	return -log(lift) * count.instant - (1 - lift) * contrast.instant_share * count.observed;
}

/* A hit that closely follows a rival's, which closely followed one of this thread's, is no turn. */
static uint32_t count_alternating_hits(const struct line *line)
{
	const struct access *last = NULL;
	uint32_t switches = 0;
	uint32_t hits = 0;
	vec__for_each(hit, &line->accesses) {
		if (!(hit->flags & ACCESS_WATCHED))
			continue;
		if (!last || hit->time_ns - last->time_ns > BUSY_HIT_NS)
			switches = 0;
		else if (access__rivals(last, hit))
			hits += ++switches > 2;
		last = hit;
	}
	return hits;
}

/* Counts the line's ticks by thread, and returns their sum. */
static size_t count_ticks(const struct line *line, struct hashmap *by_thread)
{
	size_t all = 0;
	vec__for_each(access, &line->accesses) {
		hashmap__findnew(by_thread, access->thread->id, 0)->number +=
			access->period_ns != 0;
		all += access->period_ns != 0;
	}
	return all;
}

/* The hits of a busy writer that gives no pairs, if most soon followed a rival's tick there. */
static uint32_t count_hidden_writes(const struct line *line, const struct recording_facts *facts)
{
	const struct access *last_hit = NULL;
	const struct access *last_tick = NULL;
	CLEANUP(hashmap__exit) struct hashmap ticks = { 0 };
	size_t nr_ticks = 0;
	bool hidden = false;
	uint32_t busy = 0;
	uint32_t amid_use = 0;
	vec__for_each(access, &line->accesses) {
		if (!(access->flags & ACCESS_WATCHED)) {
			last_tick = access->period_ns ? access : last_tick;
			continue;
		}
		if (!last_hit || last_hit->thread != access->thread) {
			nr_ticks = last_hit ? nr_ticks : count_ticks(line, &ticks);
			hidden = hashmap__findnew(&ticks, access->thread->id, 0)->number * 10 <
				 nr_ticks;
		} else if (hidden && access->time_ns - last_hit->time_ns <= BUSY_HIT_NS) {
			busy++;
			amid_use += last_tick && access__rivals(last_tick, access) &&
				    access->time_ns - last_tick->time_ns <= 2 * horizon_ns(facts);
		}
		last_hit = access;
	}
	return 2 * amid_use >= busy ? amid_use : 0;
}

/* Some reads of any line are slow, so only the excess counts. */
static double count_moves(const struct line *line, const struct site_probes *sites,
			  const struct recording_facts *facts)
{
	double changed = 0;
	double slow = 0;
	vec__for_each(access, &line->accesses) {
		const struct probe_payload *probe = access__probe(access, facts);
		if (probe && probe->nr_changes)
			changed++;
		else if (probe)
			slow += (moves__count(access, sites, facts) != 0) - STRAY_RATE;
	}
	return changed + fmax(slow, 0);
}

static int compare_times(const void *a, const void *b)
{
	const struct access *x = ((const struct visit *)a)->access;
	const struct access *y = ((const struct visit *)b)->access;
	return COMPARE(x->time_ns, y->time_ns) ?: COMPARE(x, y);
}

/* A buffer changes hands as a whole, so its neighbouring lines show its turns too. */
static struct pair_count count_in_groups(const struct pool *pool, const bool *sparse,
					 uint64_t group_size, struct contrast contrast,
					 const struct recording_facts *facts)
{
	struct pair_count sum = { 0 };
	CLEANUP(vec__cleanup) struct visits visits = { 0 };
	vec__for_each(pooled, &pool->lines) {
		if (sparse[pooled - pool->lines.items])
			add_visits(&visits, pooled->line);
		struct memory_key key = pooled->line->key;
		if (pooled != vec__last(&pool->lines) &&
		    pooled[1].line->key.backing == key.backing &&
		    pooled[1].line->key.offset / group_size == key.offset / group_size)
			continue;
		vec__sort(&visits, compare_times);
		pair_count__add(&sum, count_pairs(&visits, facts), contrast, INFINITY);
		visits.len = 0;
	}
	return sum;
}

/* Probes have already looked at the lines themselves, so only recordings without them widen. */
static struct pair_count widen(const struct pool *pool, const bool *sparse, struct pair_count count,
			       struct contrast contrast, const struct recording_facts *facts)
{
	if (activity__is_probed(facts->activity) || pool->lines.len < GROUP_GROWTH)
		return count;
	for (uint64_t lines = GROUP_GROWTH; lines <= LARGEST_GROUP; lines *= GROUP_GROWTH) {
		if (has_enough_pairs(count, contrast) ||
		    fabs(log_odds_of_pairs(count, contrast)) >= DECISIVE / 2)
			break;
		count = count_in_groups(pool, sparse, lines * facts->scale->line_size, contrast,
					facts);
	}
	return count;
}

/* Returns all but the prior. */
static struct coincidence judge_alone(const struct line *line, struct pair_count count,
				      struct contrast contrast, const struct site_probes *sites,
				      const struct recording_facts *facts)
{
	uint32_t hidden =
		activity__is_probed(facts->activity) ? 0 : count_hidden_writes(line, facts);
	double crowding = crowding__log_odds(line, facts);
	struct coincidence result = { .rivals = count.writes / contrast.horizon_ticks /
						MAX(count.anchors, 1),
				      .pairs = count.close,
				      .hits = count_alternating_hits(line) + hidden,
				      .crowding = crowding,
				      .against_clock = log_odds_against_clock(count, contrast),
				      .hidden_writer = hidden };
	double paused_reads = result.hits + count_moves(line, sites, facts);
	result.log_odds = log_odds_of_pairs(count, contrast) +
			  fmin(MOVE_LOG_ODDS * paused_reads + crowding, 2 * DECISIVE);
	return result;
}

/* Rivals that are busy, and yet wait so soon, would have to take very short turns. */
static double prior_of(const struct activity *activity, double rivals_wait)
{
	if (!activity__is_probed(activity))
		return PRIOR_UNPROBED;
	return log(rivals_wait * exp(SHORT_TURN_HANDICAP) + (1 - rivals_wait) * exp(PRIOR_PROBED));
}

struct coincidence *coincidence__judge(const struct pool *pool, struct contrast contrast,
				       const struct site_probes *sites,
				       const struct recording_facts *facts)
{
	for (enum turn turn = 0; turn < NR_TURNS; turn++)
		contrast.shares[turn] *= 1 - pool->rivals_wait * (1 - contrast.left_by_waiting);
	struct coincidence *results = xcalloc(pool->lines.len, sizeof(*results));
	AUTO_FREE bool *sparse = xcalloc(pool->lines.len, sizeof(*sparse));
	CLEANUP(vec__cleanup) struct visits visits = { 0 };
	struct pair_count pooled = { 0 };
	double of_sparse = 0; /* what they show beyond their pairs */
	double of_dense = 0;  /* a vote from each of the other lines */
	for (size_t i = 0; i < pool->lines.len; i++) {
		const struct line *line = pool->lines.items[i].line;
		visits.len = 0;
		add_visits(&visits, line);
		struct pair_count count = count_pairs(&visits, facts);
		results[i] = judge_alone(line, count, contrast, sites, facts);
		/* A line that is settled by itself says nothing of those that are not. */
		sparse[i] =
			!has_enough_pairs(count, contrast) && results[i].log_odds < 2 * DECISIVE;
		of_dense += sparse[i] ? 0 : clamp_odds(results[i].log_odds, 1);
		if (!sparse[i])
			continue;
		pair_count__add(&pooled, count, contrast, DECISIVE);
		double by_hits = results[i].hidden_writer ? 0 : MOVE_LOG_ODDS * results[i].hits;
		of_sparse += fmin(by_hits + results[i].crowding, DECISIVE);
	}

	double of_pool = log_odds_of_pairs(widen(pool, sparse, pooled, contrast, facts), contrast) +
			 of_sparse;
	double prior = prior_of(facts->activity, pool->rivals_wait);
	for (size_t i = 0; i < pool->lines.len; i++) {
		if (sparse[i] && results[i].log_odds < DECISIVE && results[i].log_odds > -DECISIVE)
			results[i].log_odds = of_pool;
		/* Among many lines used in turns, one may well look otherwise by chance. */
		results[i].log_odds += prior + clamp_odds(fmin(of_dense, 0), DECISIVE) * !sparse[i];
	}
	return results;
}
