/*
 * A cell is one instruction's use of some bytes of a line. Its rivals' writes are known in two
 * ways:
 *
 * - An encounter is a write at the moment of the access: the bytes that a probe saw change, or a
 *   rival's sample close in time. Truly shared bytes are hit about as often as if accesses and
 *   encounters were paired at random. Each task's own bytes never are, whichever thread runs it.
 * - History is a rival's write at any time. It knows the lock word that a probe finds unchanged.
 *
 * A cell with little of either takes after its instruction's other cells, or after its pool.
 * Bytes that nobody writes are victims of false sharing, unless the thread goes straight on to
 * truly shared ones. The first load in pthread_mutex_lock() takes the miss that its exchange would
 * have.
 */
#include "c2c/analysis/judge/sharing.h"

#include "c2c/analysis/judge/model.h"

enum {
	/* Without a probe, instructions this close together are taken to run together. */
	NEAR_CODE_BYTES = 256,
	CHANCE_DRAWS = 4,
	STRAY_PROBES = 2,
	/* Fewer lines are the fields of a struct, which need not be alike. */
	MANY_LINES = 8,
	/* A rarer way to use a line than 1 in this many is setting up, or reading the results. */
	INCIDENTAL_ONE_IN = 50,
};

struct overlaps {
	double observed;
	double expected; /* if the bytes are truly shared */
};

struct evidence {
	struct overlaps encounters;
	struct overlaps history;
	/* Probes that showed this, less those that did not. */
	int together; /* the thread goes straight on to truly shared bytes */
	int looping;  /* it reads these bytes again and again */
};

struct cell {
	const struct access *example;
	byte_mask bytes;
	size_t line;
	size_t site;
	uint32_t count;
	bool excused;	     /* constant, and used together with truly shared bytes */
	uint32_t nr_changed; /* probes that saw bytes change */
	uint32_t nr_changes; /* that they saw */
	double changed_ns;   /* their length */
	const struct access *last_rival;
	struct evidence own;
	struct sharing result;
};

struct line_bytes {
	byte_mask written; /* as samples have shown */
	byte_mask written_by_several;
	byte_mask changed;
	byte_mask shared;
	byte_mask met;	    /* truly shared, as encounters have shown */
	uint32_t counts[2]; /* of reads and of writes */
};

struct encounter {
	size_t cell;
	byte_mask written;
};

struct table {
	const struct pool *pool;
	const struct recording_facts *facts;
	VEC(struct cell) cells;
	VEC(struct evidence) sites;	  /* what their doubtful cells add up to */
	VEC(struct encounter) encounters; /* line by line */
	struct hashmap index;
	uint32_t *cell_of;		     /* by access */
	struct line_bytes *lines;	     /* by line */
	uint32_t writes_at[PROBE_MAX_BYTES]; /* of the line at hand, by the bit of a mask */
};

static void table__exit(struct table *table)
{
	vec__exit(&table->cells);
	vec__exit(&table->sites);
	vec__exit(&table->encounters);
	hashmap__exit(&table->index);
	free(table->cell_of);
	free(table->lines);
}

static size_t findnew_cell(struct table *table, size_t line, const struct access *access)
{
	const struct scale *scale = table->facts->scale;
	uint64_t shape = (line + 1) << 24 | access__offset(access, scale) << 16 |
			 access->size << 8 | (access->flags & ACCESS_WRITE);
	const union hash_value *known = hashmap__find(&table->index, access->site->ip, shape);
	if (known)
		return known->number;
	union hash_value *site = hashmap__findnew(&table->index, access->site->ip, 0);
	if (!site->number) {
		vec__append(&table->sites);
		site->number = table->sites.len;
	}
	*vec__append(&table->cells) = (struct cell){ .example = access,
						     .bytes = access__bytes(access, scale),
						     .line = line,
						     .site = site->number - 1 };
	return hashmap__findnew(&table->index, access->site->ip, shape)->number =
		       table->cells.len - 1;
}

/* Half of what writes spread evenly over the line would give. */
static double least_chance(const struct cell *cell, const struct scale *scale)
{
	return cell->example->size / (2.0 * scale->line_size);
}

static unsigned int first_bit(byte_mask bytes)
{
	return (uint64_t)bytes ? __builtin_ctzll(bytes) : 64 + __builtin_ctzll(bytes >> 64);
}

static void count_writes(struct table *table, const struct line *line, struct line_bytes *bytes)
{
	memset(table->writes_at, 0, sizeof(table->writes_at));
	vec__for_each(access, &line->accesses) {
		bool writes = access->flags & ACCESS_WRITE;
		bytes->counts[writes]++;
		byte_mask written = writes ? access__bytes(access, table->facts->scale) : 0;
		bytes->written |= written;
		for (; written; written &= written - 1)
			table->writes_at[first_bit(written)]++;
	}
}

/* If bytes are truly shared, rivals write them as often as anyone. One write is the victim's own.
 */
static double chance_of_overlap(const struct table *table, const struct cell *cell)
{
	double others = table->writes_at[first_bit(cell->bytes)] - 1.0;
	return fmax(others / table->lines[cell->line].counts[true],
		    least_chance(cell, table->facts->scale));
}

static void add_rival_write(struct table *table, size_t number, const struct access *victim,
			    const struct access *write)
{
	const struct scale *scale = table->facts->scale;
	struct cell *cell = vec__at(&table->cells, number);
	if (cell->last_rival == write)
		return;
	cell->last_rival = write;
	byte_mask written = access__bytes(write, scale);
	cell->own.history.observed += (written & cell->bytes) != 0;
	cell->own.history.expected += chance_of_overlap(table, cell);
	if (victim->flags & ACCESS_WRITE)
		table->lines[cell->line].written_by_several |= written & cell->bytes;

	/* Probes are exact, and samples that are merely close would blur what they show. */
	uint64_t lag_ns =
		MAX(victim->time_ns, write->time_ns) - MIN(victim->time_ns, write->time_ns);
	if (lag_ns <= scale->period_ns / 2 && !activity__is_probed(table->facts->activity))
		vec__push(&table->encounters, (struct encounter){ number, written });
}

static void add_change(struct cell *cell, const struct probe_payload *probe)
{
	cell->nr_changed++;
	cell->nr_changes += probe->nr_changes;
	cell->changed_ns += probe->window_ns;
}

static void sum_up_history(struct cell *cell, const struct line_bytes *line,
			   const struct scale *scale)
{
	/* The samples have missed whoever writes these bytes, so their silence proves nothing. */
	if (cell->bytes & line->changed && !(cell->bytes & line->written))
		cell->own.history.expected = 0;
	/* Bytes that never change while others do are most likely constant. */
	cell->own.history.expected += cell->nr_changes * least_chance(cell, scale);
}

/* The latest of some accesses, and the latest by any other thread than that one's. */
struct latest {
	const struct access *any;
	const struct access *other;
};

static const struct access *latest__rival_of(const struct latest *latest,
					     const struct access *access)
{
	return latest->any && latest->any->thread == access->thread ? latest->other : latest->any;
}

static void latest__add(struct latest *latest, const struct access *access)
{
	*latest = (struct latest){ access, latest__rival_of(latest, access) };
}

static void add_line(struct table *table, size_t number)
{
	const struct pooled_line *pooled = &table->pool->lines.items[number];
	const struct access *accesses = pooled->line->accesses.items;
	uint32_t *cell_of = table->cell_of + pooled->first;
	struct line_bytes *bytes = &table->lines[number];
	struct latest writes = { 0 };
	struct latest uses = { 0 };
	size_t first_cell = table->cells.len;
	count_writes(table, pooled->line, bytes);
	vec__for_each(access, &pooled->line->accesses) {
		size_t cell = cell_of[access - accesses] = findnew_cell(table, number, access);
		table->cells.items[cell].count++;
		const struct probe_payload *probe = access__probe(access, table->facts);
		if (probe && probe->changed) {
			byte_mask changed =
				access__probed_bytes(access, probe->changed, table->facts->scale);
			vec__push(&table->encounters, (struct encounter){ cell, changed });
			bytes->changed |= changed;
			add_change(&table->cells.items[cell], probe);
		}
		if (latest__rival_of(&writes, access))
			add_rival_write(table, cell, access, latest__rival_of(&writes, access));
		const struct access *victim = latest__rival_of(&uses, access);
		latest__add(&uses, access);
		if (!(access->flags & ACCESS_WRITE))
			continue;
		if (victim)
			add_rival_write(table, cell_of[victim - accesses], victim, access);
		latest__add(&writes, access);
	}
	for (size_t i = first_cell; i < table->cells.len; i++)
		sum_up_history(&table->cells.items[i], bytes, table->facts->scale);
}

/* Chance is drawn from the line's own encounters, or from the pool's where it has few. */
static void count_encounters(struct table *table)
{
	const struct encounter *all = table->encounters.items;
	const struct cell *cells = table->cells.items;
	for (size_t first = 0, end = 0; first < table->encounters.len; first = end) {
		while (end < table->encounters.len &&
		       cells[all[end].cell].line == cells[all[first].cell].line)
			end++;
		bool few = end - first < CHANCE_DRAWS;
		size_t range = few ? table->encounters.len : end - first;
		for (size_t i = first; i < end; i++) {
			struct cell *cell = &table->cells.items[all[i].cell];
			double chance = 0;
			for (size_t draw = 0; draw < CHANCE_DRAWS; draw++)
				chance += (all[(few ? 0 : first) + hash__pair(i, draw) % range]
						   .written &
					   cell->bytes) != 0;
			cell->own.encounters.observed += (all[i].written & cell->bytes) != 0;
			cell->own.encounters.expected += chance / CHANCE_DRAWS;
		}
	}
}

static double log_odds_of(struct overlaps overlaps)
{
	return log_odds_of_count(overlaps.observed, overlaps.expected);
}

/* Encounters overrule history, if the bytes could be some task's own. */
static double log_odds_of_same(const struct evidence *evidence, bool may_be_owned)
{
	double by_history = clamp_odds(log_odds_of(evidence->history), DECISIVE);
	double by_encounters = log_odds_of(evidence->encounters);
	return by_history +
	       (may_be_owned || by_history <= 0 ? by_encounters : fmax(by_encounters, 0));
}

/* Data under a contended lock is in one thread's hands at a time too, and is truly shared. */
static bool may_be_owned(const struct table *table, const struct cell *cell)
{
	const struct line_bytes *line = &table->lines[cell->line];
	return cell->bytes & line->written_by_several && !line->met;
}

/* A reader's misses are not due to its own bytes if those change too seldom to cause half. */
static bool is_seldom_written(const struct table *table, const struct cell *cell)
{
	const double margin = 2; /* changes that chance may have hidden */
	double own_changes = cell->own.encounters.observed + margin;
	if (own_changes > cell->nr_changed / 2.0 ||
	    cell->bytes & table->lines[cell->line].written_by_several ||
	    cell->example->flags & ACCESS_WRITE)
		return false;
	double presence = line__presence(table->pool->lines.items[cell->line].line, table->facts);
	return own_changes * TRANSFER_NS / cell->changed_ns < presence / 2;
}

static void evidence__add(struct evidence *sum, const struct evidence *part)
{
	sum->encounters.observed += part->encounters.observed;
	sum->encounters.expected += part->encounters.expected;
	sum->history.observed += part->history.observed;
	sum->history.expected += part->history.expected;
}

static bool has_rival_writer(const struct cell *cell)
{
	return cell->last_rival || cell->nr_changed;
}

static void classify_cells(struct table *table)
{
	vec__for_each(cell, &table->cells)
		if (log_odds_of(cell->own.encounters) >= DECISIVE)
			table->lines[cell->line].met |= cell->bytes;

	struct evidence of_pool = { 0 };
	bool tasks_move = false;
	vec__for_each(cell, &table->cells) {
		tasks_move |= may_be_owned(table, cell);
		if (cell->own.history.expected + cell->own.encounters.expected >= DECISIVE)
			continue;
		evidence__add(&table->sites.items[cell->site], &cell->own);
		evidence__add(&of_pool, &cell->own);
	}
	vec__for_each(cell, &table->cells) {
		double borrowed = log_odds_of_same(&table->sites.items[cell->site], tasks_move);
		if (fabs(borrowed) < DECISIVE / 2 && table->pool->lines.len >= MANY_LINES)
			borrowed +=
				clamp_odds(log_odds_of_same(&of_pool, tasks_move), DECISIVE / 2);
		double log_odds = log_odds_of_same(&cell->own, may_be_owned(table, cell));
		if (cell->own.history.expected + cell->own.encounters.expected < DECISIVE)
			log_odds = borrowed + (cell->own.encounters.observed > 0 ? log_odds : 0);
		cell->result.same_bytes = log_odds > 0 && !is_seldom_written(table, cell);
		cell->result.certainty = probability_of(fabs(log_odds));
		cell->result.in_turn = log_odds < 0 && log_odds_of(cell->own.history) >= DECISIVE;
		if (cell->result.same_bytes && has_rival_writer(cell))
			table->lines[cell->line].shared |= cell->bytes;
	}
}

static void count_company(struct table *table, const struct pooled_line *pooled)
{
	const struct line_bytes *line = &table->lines[pooled - table->pool->lines.items];
	for (size_t i = 0; line->shared && i < pooled->line->accesses.len; i++) {
		const struct access *access = &pooled->line->accesses.items[i];
		const struct probe_payload *probe = access__probe(access, table->facts);
		if (!probe || !probe->needed)
			continue;
		byte_mask needed = access__probed_bytes(access, probe->needed, table->facts->scale);
		const struct cell *cell = &table->cells.items[table->cell_of[pooled->first + i]];
		table->sites.items[cell->site].together += needed & line->shared ? 1 : -1;
		table->sites.items[cell->site].looping += probe->nr_rereads ? 1 : -1;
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

static bool is_constant(const struct table *table, const struct cell *cell)
{
	const struct line_bytes *line = &table->lines[cell->line];
	return !(cell->bytes & (line->written | line->changed));
}

static void excuse(struct cell *cell)
{
	cell->excused = cell->result.same_bytes = true;
	cell->result.certainty = fmax(cell->result.certainty, FINDING_PROBABILITY);
}

static void excuse_constants(struct table *table)
{
	struct hashmap shared_code = { 0 };
	vec__for_each(pooled, &table->pool->lines)
		count_company(table, pooled);
	vec__for_each(cell, &table->cells) {
		uint64_t ip = cell->example->site->ip;
		if (cell->bytes & table->lines[cell->line].shared)
			hashmap__findnew(&shared_code, ip / NEAR_CODE_BYTES, 0)->number = ip;
	}
	vec__for_each(cell, &table->cells) {
		bool well_known = cell->own.history.expected >= DECISIVE;
		if (!is_constant(table, cell) || (well_known && !table->lines[cell->line].shared))
			continue;
		int together = table->sites.items[cell->site].together;
		if (abs(together) > STRAY_PROBES
			    ? together > 0
			    : has_shared_code_nearby(&shared_code, cell->example->site->ip))
			excuse(cell);
	}
	hashmap__exit(&shared_code);
}

static bool is_occasional_read(const struct table *table, const struct cell *cell)
{
	return is_constant(table, cell) && !cell->result.same_bytes &&
	       table->sites.items[cell->site].looping <= 0;
}

/*
 * A thread that updates a shared word and then reads a field or two of its object, as under a
 * reference count, loses the line in between now and then. Those reads are part of the same visit.
 */
static void excuse_occasional_reads(struct table *table, const struct pooled_line *pooled)
{
	const uint32_t *cell_of = table->cell_of + pooled->first;
	const struct access *accesses = pooled->line->accesses.items;
	const struct thread *reader = NULL;
	for (size_t i = 0; !reader && i < pooled->line->accesses.len; i++)
		if (is_occasional_read(table, &table->cells.items[cell_of[i]]) &&
		    access__cost(&accesses[i], table->facts->scale) > 0)
			reader = accesses[i].thread;
	double occasional = 0;
	double shared = 0;
	for (size_t i = 0; reader && i < pooled->line->accesses.len; i++) {
		const struct cell *cell = &table->cells.items[cell_of[i]];
		double cost = accesses[i].thread == reader
				      ? access__cost(&accesses[i], table->facts->scale)
				      : 0;
		occasional += is_occasional_read(table, cell) ? cost : 0;
		shared += cell->result.same_bytes ? cost : 0;
	}
	for (size_t i = 0; occasional * MAX_LOSS_RATIO < shared && i < pooled->line->accesses.len;
	     i++)
		if (is_occasional_read(table, &table->cells.items[cell_of[i]]))
			excuse(&table->cells.items[cell_of[i]]);
}

static void finish_cell(const struct table *table, struct cell *cell)
{
	const struct line_bytes *line = &table->lines[cell->line];
	bool writes = cell->example->flags & ACCESS_WRITE;
	/* A line's only writer is no victim. What it shares is for its readers to say. */
	if (!has_rival_writer(cell) && !cell->excused)
		cell->result =
			(struct sharing){ .same_bytes = cell->bytes & line->shared ||
							(!writes && cell->result.same_bytes) };
	cell->result.incidental = cell->count <= 2 && !(writes && cell->bytes & line->changed) &&
				  cell->count * INCIDENTAL_ONE_IN < line->counts[writes];
}

struct sharing *sharing__judge(const struct pool *pool, const struct recording_facts *facts)
{
	CLEANUP(table__exit)
	struct table table = {
		.pool = pool,
		.facts = facts,
		.cell_of = xcalloc(pool->nr_accesses, sizeof(*table.cell_of)),
		.lines = xcalloc(pool->lines.len, sizeof(*table.lines)),
	};
	for (size_t i = 0; i < pool->lines.len; i++)
		add_line(&table, i);
	count_encounters(&table);
	classify_cells(&table);
	excuse_constants(&table);
	vec__for_each(pooled, &pool->lines)
		excuse_occasional_reads(&table, pooled);
	vec__for_each(cell, &table.cells)
		finish_cell(&table, cell);

	struct sharing *results = xreallocarray(NULL, pool->nr_accesses, sizeof(*results));
	for (size_t i = 0; i < pool->nr_accesses; i++)
		results[i] = vec__at(&table.cells, table.cell_of[i])->result;
	return results;
}
