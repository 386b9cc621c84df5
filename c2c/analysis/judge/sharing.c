/*
 * A cell (see cells.h) is truly shared if rivals write its bytes. One with little evidence takes
 * after its instruction's other cells, or after its pool.
 *
 * Bytes that nobody writes are victims of false sharing, unless they are used only together with
 * truly shared ones. The first load in pthread_mutex_lock() takes the miss that its exchange would
 * otherwise take, so moving the word that it reads would gain nothing.
 */
#include "c2c/analysis/judge/sharing.h"

#include "c2c/analysis/judge/cells.h"
#include "c2c/analysis/judge/model.h"

enum {
	/* Without probes, instructions this close together are taken to run together. */
	NEAR_CODE_BYTES = 256,
	/* Fewer lines are the fields of a struct, which need not be alike. */
	MANY_LINES = 8,
	/* A rarer way to use a line than 1 in this many is setting up, or reading the results. */
	INCIDENTAL_ONE_IN = 50,
};

struct site_state {
	struct rival_writes of_doubtful_cells;
	double of_owned_cells; /* the log odds from their encounters */
	/* Probes that showed this, less those that did not. */
	int together; /* the thread goes straight on to truly shared bytes */
	int looping;  /* it reads these bytes again and again */
};

struct line_state {
	byte_mask shared;
	double time_share; /* 0 until it is needed */
	bool met;	   /* encounters have shown some of it to be truly shared */
};

struct classifier {
	const struct pool *pool;
	const struct recording_facts *facts;
	const struct cell_table *table;
	struct site_state *sites;
	struct line_state *lines;
	struct sharing *results; /* by cell */
};

static struct sharing *result_of(const struct classifier *classifier, const struct cell *cell)
{
	return &classifier->results[cell - classifier->table->cells.items];
}

static const struct cell *cell_at(const struct classifier *classifier,
				  const struct pooled_line *pooled, size_t access)
{
	return &classifier->table->cells.items[classifier->table->cell_of[pooled->first + access]];
}

static double log_odds_of(struct overlaps overlaps)
{
	return log_odds_of_count(overlaps.observed, overlaps.expected);
}

/* Encounters overrule history, if the bytes could be some task's own. */
static double log_odds_of_same(const struct rival_writes *writes, bool may_be_owned)
{
	double by_history = clamp_odds(log_odds_of(writes->history), DECISIVE);
	double by_encounters = log_odds_of(writes->encounters);
	return by_history +
	       (may_be_owned || by_history <= 0 ? by_encounters : fmax(by_encounters, 0));
}

/* Data under a contended lock is in one thread's hands at a time too, and is truly shared. */
static bool may_be_owned(const struct classifier *classifier, const struct cell *cell)
{
	return cell->bytes & classifier->table->lines[cell->line].written_by_several &&
	       !classifier->lines[cell->line].met;
}

/* A reader's misses are not due to its own bytes if those change too seldom to cause half. */
static bool is_seldom_written(const struct classifier *classifier, const struct cell *cell)
{
	double own_changes = cell->nr_own_changes + FEWEST_PROBES;
	if (own_changes > cell->nr_changes / 2.0 || cell->example->flags & ACCESS_WRITE ||
	    cell->bytes & classifier->table->lines[cell->line].written_by_several)
		return false;
	double *time_share = &classifier->lines[cell->line].time_share;
	if (*time_share == 0)
		*time_share = line__time_share(classifier->pool->lines.items[cell->line].line,
					       classifier->facts);
	return own_changes * TRANSFER_NS / cell->changed_ns < *time_share / 2;
}

static bool is_doubtful(const struct cell *cell)
{
	return cell->own.history.expected + cell->own.encounters.expected < DECISIVE;
}

static void rival_writes__add(struct rival_writes *sum, const struct rival_writes *part)
{
	sum->encounters.observed += part->encounters.observed;
	sum->encounters.expected += part->encounters.expected;
	sum->history.observed += part->history.observed;
	sum->history.expected += part->history.expected;
}

static void classify(struct classifier *classifier, const struct cell *cell, double borrowed)
{
	bool owned = may_be_owned(classifier, cell);
	double log_odds = log_odds_of_same(&cell->own, owned);
	if (owned)
		log_odds += clamp_odds(classifier->sites[cell->site].of_owned_cells -
					       log_odds_of(cell->own.encounters),
				       DECISIVE);
	if (is_doubtful(cell))
		log_odds = borrowed + (cell->own.encounters.observed > 0 ? log_odds : 0);
	/* A line's only writer is no victim. */
	if (!cell->last_rival && !cell->nr_changed)
		return;
	struct sharing *result = result_of(classifier, cell);
	result->same_bytes = log_odds > 0 && !is_seldom_written(classifier, cell);
	result->certainty = probability_of(fabs(log_odds));
	result->in_turn = log_odds < 0 && log_odds_of(cell->own.history) >= DECISIVE;
	classifier->lines[cell->line].shared |= result->same_bytes ? cell->bytes : 0;
}

static void classify_cells(struct classifier *classifier)
{
	vec__for_each(cell, &classifier->table->cells)
		classifier->lines[cell->line].met |= log_odds_of(cell->own.encounters) >= DECISIVE;
	struct rival_writes of_pool = { 0 };
	bool tasks_move = false;
	vec__for_each(cell, &classifier->table->cells) {
		if (may_be_owned(classifier, cell)) {
			tasks_move = true;
			classifier->sites[cell->site].of_owned_cells +=
				log_odds_of(cell->own.encounters);
		}
		if (!is_doubtful(cell))
			continue;
		rival_writes__add(&classifier->sites[cell->site].of_doubtful_cells, &cell->own);
		rival_writes__add(&of_pool, &cell->own);
	}
	double by_pool = classifier->pool->lines.len < MANY_LINES
				 ? 0
				 : log_odds_of_same(&of_pool, tasks_move);
	vec__for_each(cell, &classifier->table->cells) {
		double borrowed = log_odds_of_same(&classifier->sites[cell->site].of_doubtful_cells,
						   tasks_move);
		if (fabs(borrowed) < DECISIVE / 2)
			borrowed += clamp_odds(by_pool, DECISIVE / 2);
		classify(classifier, cell, borrowed);
	}
}

static void count_company(struct classifier *classifier, const struct pooled_line *pooled)
{
	byte_mask shared = classifier->lines[pooled - classifier->pool->lines.items].shared;
	for (size_t i = 0; shared && i < pooled->line->accesses.len; i++) {
		const struct access *access = &pooled->line->accesses.items[i];
		const struct probe_payload *probe = access__probe(access, classifier->facts);
		if (!probe || !probe->needed)
			continue;
		byte_mask needed =
			access__probed_bytes(access, probe->needed, classifier->facts->scale);
		struct site_state *site = &classifier->sites[cell_at(classifier, pooled, i)->site];
		site->together += needed & shared ? 1 : -1;
		site->looping += probe->nr_rereads ? 1 : -1;
	}
}

static bool has_shared_code_nearby(const struct hashmap *shared_code, uint64_t ip)
{
	for (uint64_t near = ip / NEAR_CODE_BYTES - 1; near != ip / NEAR_CODE_BYTES + 2; near++) {
		const union hash_value *other = hashmap__find(shared_code, near, 0);
		if (other && other->number - ip + NEAR_CODE_BYTES <= 2 * NEAR_CODE_BYTES)
			return true;
	}
	return false;
}

static bool is_constant(const struct classifier *classifier, const struct cell *cell)
{
	const struct line_bytes *line = &classifier->table->lines[cell->line];
	return !(cell->bytes & (line->written | line->changed));
}

/* However certain it is that nobody writes the bytes, that says nothing of this. */
static void count_as_shared(struct sharing *result, double log_odds)
{
	result->same_bytes = true;
	result->certainty = fmax(probability_of(clamp_odds(log_odds, DECISIVE)), MIN_CERTAINTY);
}

static void join_constants(struct classifier *classifier)
{
	struct hashmap shared_code = { 0 };
	vec__for_each(cell, &classifier->table->cells) {
		uint64_t ip = cell->example->site->ip;
		if (cell->bytes & classifier->lines[cell->line].shared)
			hashmap__findnew(&shared_code, ip / NEAR_CODE_BYTES, 0)->number = ip;
	}
	vec__for_each(cell, &classifier->table->cells) {
		if (!is_constant(classifier, cell) ||
		    (!is_doubtful(cell) && !classifier->lines[cell->line].shared))
			continue;
		int together = classifier->sites[cell->site].together;
		if (together ? together > 0
			     : has_shared_code_nearby(&shared_code, cell->example->site->ip))
			count_as_shared(result_of(classifier, cell), together);
	}
	hashmap__exit(&shared_code);
}

static bool is_occasional_read(const struct classifier *classifier, const struct cell *cell)
{
	return is_constant(classifier, cell) && !result_of(classifier, cell)->same_bytes &&
	       classifier->sites[cell->site].looping <= 0;
}

/* One thread's occasional reads of a line, and its accesses to the line's shared bytes. */
struct thread_use {
	double read_cost;
	double shared_cost;
	uint32_t nr_reads;
	uint32_t nr_shared;
};

struct thread_uses {
	VEC(struct thread_use) all;
	struct hashmap numbers; /* by thread ID */
};

static void thread_uses__exit(struct thread_uses *uses)
{
	vec__exit(&uses->all);
	hashmap__exit(&uses->numbers);
}

static struct thread_use *thread_uses__findnew(struct thread_uses *uses,
					       const struct thread *thread)
{
	union hash_value *number = hashmap__findnew(&uses->numbers, thread->id, 0);
	if (!number->number) {
		vec__append(&uses->all);
		number->number = uses->all.len;
	}
	return vec__at(&uses->all, number->number - 1);
}

static void count_uses(const struct classifier *classifier, const struct pooled_line *pooled,
		       struct thread_uses *uses)
{
	for (size_t i = 0; i < pooled->line->accesses.len; i++) {
		const struct access *access = &pooled->line->accesses.items[i];
		const struct cell *cell = cell_at(classifier, pooled, i);
		double cost = access__cost(access, classifier->facts->scale);
		struct thread_use *use = thread_uses__findnew(uses, access->thread);
		if (is_occasional_read(classifier, cell)) {
			use->read_cost += cost;
			use->nr_reads += cost > 0;
		} else if (result_of(classifier, cell)->same_bytes) {
			use->shared_cost += cost;
			use->nr_shared += cost > 0;
		}
	}
}

/* Whether most such reads are by threads that spend more on the line's shared bytes. */
static bool are_reads_in_passing(const struct thread_uses *uses)
{
	double balance = 0;
	vec__for_each(use, &uses->all)
		balance += use->read_cost < IN_PASSING_RATIO * use->shared_cost ? use->read_cost
										: -use->read_cost;
	return balance > 0;
}

/* That its reads are half as frequent as IN_PASSING_RATIO allows, rather than twice. */
static double log_odds_of_passing(const struct thread_use *use)
{
	double passing = IN_PASSING_RATIO / 2;
	double victim = IN_PASSING_RATIO * 2;
	return use->nr_reads * log(passing / victim) +
	       (use->nr_reads + use->nr_shared) * log((1 + victim) / (1 + passing));
}

/* Its own samples rule out that it reads in passing, whatever the other threads do. */
static bool is_proven_victim(const struct thread_use *use)
{
	return log_odds_of_count(use->nr_shared, use->nr_reads / IN_PASSING_RATIO) <= -DECISIVE;
}

/*
 * A thread that updates a shared word and then reads a field or two of its object, as under a
 * reference count, loses the line in between now and then. Those reads are part of the same visit.
 */
static void find_reads_in_passing(const struct classifier *classifier,
				  const struct pooled_line *pooled, struct sharing *in_passing)
{
	if (!classifier->lines[pooled - classifier->pool->lines.items].shared)
		return;
	CLEANUP(thread_uses__exit) struct thread_uses uses = { 0 };
	count_uses(classifier, pooled, &uses);
	if (!are_reads_in_passing(&uses))
		return;
	for (size_t i = 0; i < pooled->line->accesses.len; i++) {
		const struct thread *thread = pooled->line->accesses.items[i].thread;
		const struct thread_use *use = thread_uses__findnew(&uses, thread);
		if (is_occasional_read(classifier, cell_at(classifier, pooled, i)) &&
		    !is_proven_victim(use))
			count_as_shared(&in_passing[pooled->first + i], log_odds_of_passing(use));
	}
}

static void finish_cell(struct classifier *classifier, const struct cell *cell)
{
	const struct line_bytes *line = &classifier->table->lines[cell->line];
	struct sharing *result = result_of(classifier, cell);
	bool writes = cell->example->flags & ACCESS_WRITE;
	/* What a line's only writer shares is for its readers to say. */
	if (result->certainty == 0)
		result->same_bytes = cell->bytes & classifier->lines[cell->line].shared;
	result->incidental = cell->count < FEWEST_PROBES &&
			     !(writes && cell->bytes & line->changed) &&
			     cell->count * INCIDENTAL_ONE_IN < line->counts[writes];
}

struct sharing *sharing__judge(const struct pool *pool, const struct recording_facts *facts)
{
	CLEANUP(cell_table__exit) struct cell_table table = cell_table__gather(pool, facts);
	AUTO_FREE struct site_state *sites = xcalloc(table.nr_sites, sizeof(*sites));
	AUTO_FREE struct line_state *lines = xcalloc(pool->lines.len, sizeof(*lines));
	AUTO_FREE struct sharing *by_cell = xcalloc(table.cells.len, sizeof(*by_cell));
	struct classifier classifier = { pool, facts, &table, sites, lines, by_cell };
	classify_cells(&classifier);
	vec__for_each(pooled, &pool->lines)
		count_company(&classifier, pooled);
	join_constants(&classifier);
	AUTO_FREE struct sharing *in_passing = xcalloc(pool->nr_accesses, sizeof(*in_passing));
	vec__for_each(pooled, &pool->lines)
		find_reads_in_passing(&classifier, pooled, in_passing);
	vec__for_each(cell, &table.cells)
		finish_cell(&classifier, cell);

	struct sharing *by_access = xreallocarray(NULL, pool->nr_accesses, sizeof(*by_access));
	for (size_t i = 0; i < pool->nr_accesses; i++) {
		by_access[i] = by_cell[table.cell_of[i]];
		if (in_passing[i].same_bytes) {
			by_access[i].same_bytes = true;
			by_access[i].certainty = in_passing[i].certainty;
		}
	}
	return by_access;
}
