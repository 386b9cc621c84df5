/*
 * Each pool goes through the same stages. Transfers and probes give costs directly. Coincidence
 * gives a second opinion, and a line takes the one that expects more. Then each victim's access is
 * classed as true or false sharing, and a line's verdict weighs the two costs.
 */
#include "c2c/analysis/judge/judge.h"

#include "c2c/analysis/judge/coincidence.h"
#include "c2c/analysis/judge/model.h"
#include "c2c/analysis/judge/moves.h"
#include "c2c/analysis/judge/sharing.h"
#include "c2c/analysis/judge/waiting.h"
#include "common/base/parallel.h"

struct judge {
	const struct recording_facts *facts;
	struct site_probes sites;
	struct contrast contrast;
	struct pools pools;
	struct judged_lines *by_pool;
};

void support__add(struct support *sum, const struct support *part)
{
	sum->cost += part->cost;
	sum->unseen_cost += part->unseen_cost;
	sum->events += part->events;
	sum->true_cost += part->true_cost;
	sum->false_cost += part->false_cost;
	sum->certain_cost += part->certain_cost;
	sum->unclear_cost += part->unclear_cost;
	sum->probes += part->probes;
	sum->moved += part->moved;
	sum->changed += part->changed;
	sum->pairs += part->pairs;
	sum->hits += part->hits;
	sum->crowded += part->crowded;
}

static struct judged_line start_line(const struct pooled_line *pooled, enum basis basis)
{
	return (struct judged_line){
		.line = pooled->line,
		.accesses = xcalloc(pooled->line->accesses.len, sizeof(struct judged_access)),
		.basis = basis,
		.probability = 1,
		.origin = pooled->origin,
		.code_key = pooled->code_key,
	};
}

static void charge(struct judged_line *judged, size_t access, double cost)
{
	judged->accesses[access].cost += cost;
	judged->support.cost += cost;
}

static enum basis basis_of_samples(const struct line *line, const struct scale *scale)
{
	if (scale->metric != METRIC_STORES)
		return BASIS_TRANSFERS;
	vec__for_each(access, &line->accesses)
		if (access->blind_store == BLIND_STORE_UNKNOWN)
			return BASIS_STORES;
	return BASIS_STORE_MISSES;
}

static struct judged_line by_samples(const struct pooled_line *pooled, const struct scale *scale)
{
	struct judged_line judged = start_line(pooled, basis_of_samples(pooled->line, scale));
	for (size_t i = 0; i < pooled->line->accesses.len; i++) {
		charge(&judged, i, access__cost(&pooled->line->accesses.items[i], scale));
		judged.support.events += judged.accesses[i].cost > 0;
	}
	/* Stores that all hit, in short turns, would look the same. */
	if (judged.basis == BASIS_STORES)
		judged.probability = 0.5;
	return judged;
}

static struct support count_probes(const struct judge *judge, const struct line *line)
{
	struct support counts = { 0 };
	vec__for_each(access, &line->accesses) {
		const struct probe_payload *probe = access__probe(access, judge->facts);
		counts.probes += probe != NULL;
		counts.changed += probe && probe->nr_changes;
		counts.moved += moves__count(access, &judge->sites, judge->facts) != 0;
	}
	return counts;
}

static struct judged_line by_probes(const struct pooled_line *pooled,
				    const struct measured_cost *costs)
{
	struct judged_line judged = start_line(pooled, BASIS_PROBES);
	struct support *support = &judged.support;
	for (size_t i = 0; i < pooled->line->accesses.len; i++) {
		charge(&judged, i, costs[i].cost + costs[i].unseen_cost);
		support->unseen_cost += costs[i].unseen_cost;
	}
	return judged;
}

/*
 * A write waits for a line that others keep taking, though its own probe shows nothing if they only
 * read, or wait for the paused thread. It is charged up to what those others were seen to lose.
 */
static void charge_writers(const struct judge *judge, struct judged_line *judged)
{
	const struct access *accesses = judged->line->accesses.items;
	double quiet_ns = 0;
	for (size_t i = 0; i < judged->line->accesses.len; i++)
		if (accesses[i].flags & ACCESS_WRITE && judged->accesses[i].cost == 0)
			quiet_ns += access__parallel_ns(&accesses[i], judge->facts);
	double part =
		fmin((judged->support.cost - judged->support.unseen_cost) / fmax(quiet_ns, 1), 1);
	for (size_t i = 0; i < judged->line->accesses.len; i++)
		if (accesses[i].flags & ACCESS_WRITE && judged->accesses[i].cost == 0)
			charge(judged, i, part * access__parallel_ns(&accesses[i], judge->facts));
}

static double limit_to(double opposed_ns, double own_ns)
{
	return fmin(MAX_LOSS_RATIO * opposed_ns / fmax(own_ns, 1), 1);
}

/*
 * Coincidence says nothing of how often the line moves, so each side is bounded by the other. A
 * thread that polls a line with few writes is waiting, and gets little.
 */
static struct judged_line by_coincidence(const struct judge *judge,
					 const struct pooled_line *pooled,
					 const struct coincidence *coincidence)
{
	struct judged_line judged = start_line(pooled, BASIS_COINCIDENCE);
	const struct access *accesses = pooled->line->accesses.items;
	const struct thread *leader = line__main_user(pooled->line, ACCESS_CHARGED, ACCESS_CHARGED);
	double by_kind[2] = { 0 };   /* reads, then writes */
	double by_thread[2] = { 0 }; /* the others, then the leader */
	for (size_t i = 0; i < pooled->line->accesses.len; i++) {
		bool writes = access__is_in_update(pooled->line, i);
		judged.accesses[i].cost = access__parallel_ns(&accesses[i], judge->facts);
		by_kind[writes] += judged.accesses[i].cost;
		by_thread[accesses[i].thread == leader] += judged.accesses[i].cost;
		judged.support.events +=
			judged.accesses[i].cost > 0 && (writes || coincidence->hidden_writer);
	}
	for (size_t i = 0; i < pooled->line->accesses.len; i++) {
		double part = access__is_in_update(pooled->line, i)
				      ? 1
				      : limit_to(by_kind[1], by_kind[0]);
		if (accesses[i].thread == leader)
			part = fmin(part, limit_to(by_thread[0], by_thread[1]));
		judged.accesses[i].cost *= coincidence->hidden_writer ? 1 : part;
		judged.support.cost += judged.accesses[i].cost;
	}
	judged.probability = probability_of(coincidence->log_odds);
	judged.support.pairs = coincidence->pairs;
	judged.support.hits = coincidence->hits;
	judged.support.crowded = coincidence->crowding >= DECISIVE / 2;
	return judged;
}

/* Probes are direct, so coincidence must find much that they missed. */
static struct judged_line by_ticks(const struct judge *judge, const struct pooled_line *pooled,
				   const struct measured_cost *costs,
				   const struct coincidence *coincidence)
{
	struct judged_line judged = by_probes(pooled, costs);
	if (probability_of(coincidence->log_odds) >= SUSPECT_PROBABILITY) {
		struct judged_line inferred = by_coincidence(judge, pooled, coincidence);
		bool missed = inferred.support.cost * inferred.probability >
			      2 * MAX_LOSS_RATIO * judged.support.cost;
		free(missed ? judged.accesses : inferred.accesses);
		judged = missed ? inferred : judged;
	}
	struct support counts = count_probes(judge, pooled->line);
	counts.events = judged.basis == BASIS_PROBES ? counts.moved : 0;
	support__add(&judged.support, &counts);
	return judged;
}

/* Of the time of the threads that use the line. */
static double share_of_users(const struct line *line, const struct activity *activity)
{
	struct hashmap users = { 0 };
	double on_line_ns = 0;
	double all_ns = 0;
	vec__for_each(access, &line->accesses) {
		on_line_ns += access->period_ns;
		if (access->period_ns && !hashmap__findnew(&users, access->thread->id, 0)->number++)
			all_ns += activity->thread_ns.items[access->thread->id];
	}
	hashmap__exit(&users);
	return on_line_ns / fmax(all_ns, 1);
}

/*
 * Turns that go by the clock do not wait for a paused thread, so the pause itself lets a rival in.
 * The sign is a line that is quiet at most probes and frantic at the rest, though rivals abound.
 * A hypervisor that stalls the rival gives it too, and so does a queue that runs full. But turns
 * cannot fill more than all of the time, nor put two threads on the line at one instant.
 */
static void doubt_bursts(const struct judge *judge, struct judged_line *judged,
			 const struct coincidence *coincidence)
{
	double rivals = coincidence->rivals;
	judged->may_be_turns =
		coincidence->against_clock < DECISIVE &&
		moves__burst_share(judged->line, &judge->sites, judge->facts) <
			fmin(rivals, 1) / 2 &&
		rivals + share_of_users(judged->line, judge->facts->activity) < FULLEST_TURNS;
	if (!judged->may_be_turns)
		return;
	judged->probability = fmin(judged->probability, 0.5);
	judged->needs_ticks = coincidence->against_clock > -DECISIVE;
}

static void add_sharing(struct judged_line *judged, const struct sharing *sharing)
{
	struct support *support = &judged->support;
	for (size_t i = 0; i < judged->line->accesses.len; i++) {
		struct judged_access *access = &judged->accesses[i];
		bool touches_memory =
			judged->line->accesses.items[i].flags & (ACCESS_READ | ACCESS_WRITE);
		access->same_bytes = sharing[i].same_bytes;
		access->incidental = sharing[i].incidental || !touches_memory;
		judged->tasks_move |= sharing[i].in_turn;
		if (sharing[i].certainty < MIN_CERTAINTY) {
			support->unclear_cost += sharing[i].certainty > 0 ? access->cost : 0;
			continue;
		}
		*(access->same_bytes ? &support->true_cost : &support->false_cost) += access->cost;
		support->certain_cost += sharing[i].certainty * access->cost;
	}
}

static enum verdict verdict_of(double false_part)
{
	if (false_part < MIXED_FALSE_PART)
		return VERDICT_TRUE_SHARING;
	return 1 - false_part < MIXED_TRUE_PART ? VERDICT_FALSE_SHARING : VERDICT_MIXED;
}

static double observations_of(const struct support *support)
{
	return support->true_cost + support->false_cost > 0 ? fmax(support->events, 1) : 0;
}

/* A line has a say in the pool's verdict by its observations, but only up to POOL_WEIGHT. */
static void give_verdicts(struct judged_line *lines, size_t nr_lines)
{
	double votes = 0;
	double false_votes = 0;
	for (const struct judged_line *line = lines; line < lines + nr_lines; line++) {
		double weight = fmin(observations_of(&line->support), POOL_WEIGHT);
		votes += weight;
		false_votes += weight * support__false_part(&line->support);
	}
	for (struct judged_line *line = lines; line < lines + nr_lines; line++) {
		double own = observations_of(&line->support);
		line->verdict = votes == 0 ? VERDICT_UNCLEAR
					   : verdict_of((own * support__false_part(&line->support) +
							 POOL_WEIGHT * false_votes / votes) /
							(own + POOL_WEIGHT));
	}
}

static void judge_samples(const struct judge *judge, struct pool *pool, struct judged_lines *judged)
{
	AUTO_FREE struct sharing *sharing = sharing__judge(pool, judge->facts);
	vec__for_each(pooled, &pool->lines) {
		struct judged_line line = by_samples(pooled, judge->facts->scale);
		add_sharing(&line, sharing + pooled->first);
		vec__push(judged, line);
	}
}

static void judge_ticks(const struct judge *judge, struct pool *pool, struct judged_lines *judged)
{
	const struct recording_facts *facts = judge->facts;
	pool->rivals_wait = waiting__probability(pool, facts);
	AUTO_FREE struct measured_cost *costs = moves__weigh(pool, &judge->sites, facts);
	AUTO_FREE struct coincidence *coincidences =
		coincidence__judge(pool, judge->contrast, &judge->sites, facts);
	AUTO_FREE struct sharing *sharing = NULL;
	for (size_t i = 0; i < pool->lines.len; i++) {
		const struct pooled_line *pooled = &pool->lines.items[i];
		struct judged_line line =
			by_ticks(judge, pooled, costs + pooled->first, &coincidences[i]);
		if (line.support.cost == 0) {
			free(line.accesses);
			continue;
		}
		line.needs_ticks = line.rivals_wait = pool__may_evade_probes(pool);
		if (!line.rivals_wait)
			doubt_bursts(judge, &line, &coincidences[i]);
		sharing = sharing ?: sharing__judge(pool, facts);
		add_sharing(&line, sharing + pooled->first);
		/* After the verdict's costs are taken, since these are inferred from the others. */
		if (line.basis == BASIS_PROBES)
			charge_writers(judge, &line);
		vec__push(judged, line);
	}
}

static void judge_pool(void *ctx, size_t index)
{
	const struct judge *judge = ctx;
	struct pool *pool = &judge->pools.items[index];
	struct judged_lines *judged = &judge->by_pool[index];
	if (scale__rules(judge->facts->scale)->from_ticks)
		judge_ticks(judge, pool, judged);
	else
		judge_samples(judge, pool, judged);
	if (judged->len)
		give_verdicts(judged->items, judged->len);
}

struct judged_lines judge__lines(const struct line_set *set, struct object_index *objects,
				 const struct recording_facts *facts)
{
	struct judge judge = { facts, site_probes__count(set, facts), coincidence__contrast(facts),
			       .pools = pools__gather(set, objects, facts) };
	judge.by_pool = xcalloc(judge.pools.len, sizeof(*judge.by_pool));
	parallel__for(judge.pools.len, set->accesses.len, judge_pool, &judge);

	struct judged_lines judged = { 0 };
	for (size_t i = 0; i < judge.pools.len; i++) {
		vec__for_each(line, &judge.by_pool[i])
			vec__push(&judged, *line);
		vec__exit(&judge.by_pool[i]);
	}
	free(judge.by_pool);
	pools__exit(&judge.pools);
	site_probes__exit(&judge.sites);
	return judged;
}

void judged_lines__exit(struct judged_lines *judged)
{
	vec__for_each(line, judged)
		free(line->accesses);
	vec__exit(judged);
}
