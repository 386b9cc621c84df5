/*
 * A line with enough samples is judged by itself. The other shared lines are pooled by object, or
 * by code where the object is unknown, and each pool is judged as a whole. Last, a timer's
 * verdicts are withdrawn where quick turns explain the evidence.
 */
#include "c2c/analysis/judge/judge.h"

#include "c2c/analysis/collect/sites.h"
#include "c2c/analysis/judge/handover.h"
#include "c2c/analysis/judge/sharing.h"
#include "c2c/analysis/judge/turns.h"

/* Of all ticks. These spare the work on what could not add up to a finding. */
#define MIN_LINE_SHARE 0.002
#define MIN_POOL_SHARE 0.01
/* Threads also meet on the same bytes by merely passing data on, so ask for more. */
#define MIN_TRUE_POOL_SHARE 0.05
#define ENOUGH_MEETINGS 1000

struct pool {
	VEC(struct judged_line) lines;
	double cost;
};

struct court {
	const struct scale *scale;
	struct object_index *objects;
	struct presence presence;
	struct touches touches;
	VEC(struct pool) pools;
	struct hashmap pool_index;
	VEC(const struct line *) unshared; /* lines on which only one thread was seen */
	struct turns turns;
	struct judged_lines *judged;
};

static void court__exit(struct court *court)
{
	presence__exit(&court->presence);
	vec__exit(&court->touches);
	vec__for_each(pool, &court->pools)
		vec__exit(&pool->lines);
	vec__exit(&court->pools);
	hashmap__exit(&court->pool_index);
	vec__exit(&court->unshared);
	turns__exit(&court->turns);
}

static double cost_of(const struct line *line, const struct scale *scale,
		      double (*cost)(const struct access *, const struct scale *))
{
	double sum = 0;
	vec__for_each(access, &line->accesses)
		sum += cost(access, scale);
	return sum;
}

static void mark_all(const struct line *line, uint8_t marks)
{
	vec__for_each(access, &line->accesses)
		access->marks |= marks;
}

/* A charged access from the site that has most of them, by Boyer and Moore's majority vote. */
static const struct access *typical_access(const struct line *line)
{
	const struct access *leader = &line->accesses.items[0];
	size_t lead = 0;
	vec__for_each(access, &line->accesses) {
		if (!(access->flags & ACCESS_CHARGED))
			continue;
		if (!lead)
			leader = access;
		lead += access->site->ip == leader->site->ip ? 1 : -1;
	}
	return leader;
}

/* An anonymous mapping is no object: it holds whatever an allocator put there. */
static uint64_t origin_of(struct court *court, const struct access *access)
{
	struct data_object object = object_index__find(court->objects, access->thread->process,
						       access->vaddr, access->time_ns);
	const struct map *map = object.place.map;
	bool named = object.block || object.place.symbol || object.owner || (map && map->shared);
	return named ? object.origin : 0;
}

static struct judged_line identify(struct court *court, const struct line *line)
{
	const struct access *typical = typical_access(line);
	return (struct judged_line){
		.line = line,
		.verdict = VERDICT_UNCLEAR,
		.origin = origin_of(court, typical),
		.code_key = site__code_key(typical->site),
		.function = typical->site->place.symbol,
	};
}

/* Without an object, the function; or in stripped code, the mapping that the line is in. */
static uint64_t pool_key(const struct judged_line *judged, const struct scale *scale)
{
	if (judged->origin)
		return judged->origin;
	if (judged->function)
		return (uintptr_t)judged->function;
	return scale->hardware ? judged->code_key : (uintptr_t)judged->line->data.map;
}

/* By function, because an unrolled loop gives each line an instruction of its own. */
static struct family_key family_of(const struct judged_line *judged, const struct scale *scale)
{
	return (struct family_key){ pool_key(judged, scale), (uintptr_t)judged->function };
}

static void add_to_pool(struct court *court, const struct judged_line *judged)
{
	union hash_value *number =
		hashmap__findnew(&court->pool_index, pool_key(judged, court->scale), 0);
	if (!number->number) {
		vec__append(&court->pools);
		number->number = court->pools.len;
	}
	struct pool *pool = &court->pools.items[number->number - 1];
	vec__push(&pool->lines, *judged);
	pool->cost += cost_of(judged->line, court->scale, access__cost);
}

static void convict(struct court *court, struct judged_line *judged)
{
	judged->cost = cost_of(judged->line, court->scale, access__contended_cost);
	vec__push(court->judged, *judged);
}

/* Returns false if the line has too few samples for a verdict of its own. */
static bool judge_bytes(struct court *court, struct judged_line *judged)
{
	struct sharing sharing = sharing__judge(judged->line, &court->touches, court->scale);
	judged->verdict = sharing.verdict;
	judged->tasks_move = sharing.tasks_move;
	return !sharing.thin;
}

static void try_hardware_line(struct court *court, const struct line *line)
{
	if (cost_of(line, court->scale, access__cost) == 0)
		return;
	struct judged_line judged = identify(court, line);
	judged.basis = BASIS_TRANSFERS;
	mark_all(line, MARK_CONTENDED);
	touches__load(&court->touches, line, court->scale);
	if (judge_bytes(court, &judged))
		convict(court, &judged);
	else
		add_to_pool(court, &judged);
}

static void try_timer_line(struct court *court, const struct line *line)
{
	const struct scale *scale = court->scale;
	if (!line__is_shared(line)) {
		vec__push(&court->unshared, line);
		return;
	}
	struct judged_line judged = identify(court, line);
	double cost = cost_of(line, scale, access__cost);
	turns__add(&court->turns, family_of(&judged, scale), line, cost);
	if (cost < MIN_LINE_SHARE * scale->total_cost) {
		add_to_pool(court, &judged);
		return;
	}

	touches__load(&court->touches, line, scale);
	presence__clear(&court->presence);
	presence__add(&court->presence, &court->touches);
	judged.concurrency = concurrency__measure(&court->presence, &court->touches);
	if (judged.concurrency.kind == CONCURRENCY_IN_TURNS)
		return;
	if (judged.concurrency.kind == CONCURRENCY_UNKNOWN) {
		add_to_pool(court, &judged);
		return;
	}
	struct meetings meetings = { 0 };
	meetings__add(&meetings, &court->presence, &court->touches);
	if (meetings__are_handovers(&meetings))
		return;

	judged.basis =
		judged.concurrency.kind == CONCURRENCY_SAMPLED ? BASIS_PAIRS : BASIS_WATCHPOINT;
	concurrency__mark(&court->presence, &court->touches);
	if (!judge_bytes(court, &judged))
		add_to_pool(court, &judged);
	else if (judged.verdict != VERDICT_UNCLEAR)
		convict(court, &judged);
}

static struct spread judge_pool(const struct pool *pool, const struct scale *scale)
{
	AUTO_VEC(const struct line *) shared = { 0 };
	vec__for_each(judged, &pool->lines)
		if (line__is_shared(judged->line))
			vec__push(&shared, judged->line);
	return spread__judge(shared.items, shared.len, scale);
}

/* A thinly sampled line is often seen in one thread's hands only, though it is like the rest. */
static void adopt_unshared_lines(struct court *court, struct pool *pool)
{
	struct hashmap sites = { 0 };
	size_t most_accesses = 0;
	vec__for_each(judged, &pool->lines) {
		most_accesses = MAX(most_accesses, judged->line->accesses.len);
		vec__for_each(access, &judged->line->accesses)
			hashmap__findnew(&sites, access->site->id, 0);
	}
	uint64_t key = pool_key(&pool->lines.items[0], court->scale);
	size_t nr_shared = pool->lines.len;

	vec__for_each(line, &court->unshared) {
		if ((*line)->accesses.len > most_accesses ||
		    !hashmap__find(&sites, (*line)->accesses.items[0].site->id, 0))
			continue;
		struct judged_line judged = identify(court, *line);
		if (pool_key(&judged, court->scale) == key)
			vec__push(&pool->lines, judged);
	}
	hashmap__exit(&sites);

	/* If the lines were alike, two samples of one would often be from two threads. */
	size_t alone = 0;
	for (size_t i = nr_shared; i < pool->lines.len; i++) {
		const struct line *line = pool->lines.items[i].line;
		alone += vec__last(&line->accesses)->time_ns != line->accesses.items[0].time_ns;
	}
	if (alone > 2 * nr_shared)
		pool->lines.len = nr_shared;
}

/* Returns false, and marks nothing, if the pool's threads never really ran side by side. */
static bool mark_timer_pool(struct court *court, const struct pool *pool)
{
	presence__clear(&court->presence);
	vec__for_each(judged, &pool->lines) {
		touches__load(&court->touches, judged->line, court->scale);
		presence__add(&court->presence, &court->touches);
	}
	struct meetings meetings = { 0 };
	for (size_t i = 0; i < pool->lines.len && meetings.all < ENOUGH_MEETINGS; i++) {
		touches__load(&court->touches, pool->lines.items[i].line, court->scale);
		meetings__add(&meetings, &court->presence, &court->touches);
	}
	if (meetings__are_handovers(&meetings))
		return false;
	vec__for_each(judged, &pool->lines) {
		touches__load(&court->touches, judged->line, court->scale);
		concurrency__mark(&court->presence, &court->touches);
	}
	return true;
}

static void try_pool(struct court *court, struct pool *pool)
{
	const struct scale *scale = court->scale;
	double share = pool->cost / scale->total_cost;
	if (!scale->hardware && share < MIN_POOL_SHARE)
		return;
	struct spread spread = judge_pool(pool, scale);
	if (!scale->hardware) {
		if (spread.verdict == VERDICT_UNCLEAR ||
		    (spread.verdict == VERDICT_TRUE_SHARING && share < MIN_TRUE_POOL_SHARE))
			return;
		adopt_unshared_lines(court, pool);
		if (!mark_timer_pool(court, pool))
			return;
	}
	vec__for_each(judged, &pool->lines) {
		judged->verdict = spread.verdict;
		judged->spread = spread;
		judged->tasks_move = spread.tasks_move;
		if (spread.verdict != VERDICT_UNCLEAR)
			judged->basis = BASIS_SPREAD;
		if (spread.verdict == VERDICT_TRUE_SHARING)
			mark_all(judged->line, MARK_SAME_BYTES);
		convict(court, judged);
	}
}

static void acquit_quick_turns(struct court *court)
{
	size_t kept = 0;
	vec__for_each(judged, court->judged) {
		struct family_key family = family_of(judged, court->scale);
		if (judged->concurrency.rules_out_turns ||
		    !turns__explain(&court->turns, family, &court->presence))
			court->judged->items[kept++] = *judged;
	}
	court->judged->len = kept;
}

void judge__lines(const struct line_set *set, const struct activity *activity,
		  struct object_index *objects, const struct scale *scale,
		  struct judged_lines *judged)
{
	CLEANUP(court__exit)
	struct court court = { .scale = scale, .objects = objects, .judged = judged };
	presence__init(&court.presence, activity, scale);
	if (scale->total_cost == 0)
		return;
	vec__for_each(line, &set->lines) {
		if (scale->hardware)
			try_hardware_line(&court, line);
		else
			try_timer_line(&court, line);
	}
	vec__for_each(pool, &court.pools)
		try_pool(&court, pool);
	if (!scale->hardware)
		acquit_quick_turns(&court);
}
