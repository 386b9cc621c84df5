#include "c2c/analysis/judge/cells.h"

#include "c2c/analysis/judge/waiting.h"

enum {
	CHANCE_DRAWS = 4,
	/* How far back, in accesses of all threads, a run of hits is followed. */
	RUN_REACH = 1024,
};

struct encounter {
	size_t cell;
	byte_mask written;
};

struct cell_builder {
	const struct pool *pool;
	const struct recording_facts *facts;
	struct cell_table table;
	VEC(struct encounter) encounters; /* line by line */
	struct hashmap index;
	/* Of the line at hand, by the bit of a mask. */
	uint32_t hits_at[PROBE_MAX_BYTES];
	uint32_t writes_at[PROBE_MAX_BYTES];
	uint64_t run_gap_ns; /* the longest between two hits of a run */
	bool has_repeated_hits;
};

static size_t findnew_cell(struct cell_builder *builder, size_t line, const struct access *access)
{
	const struct scale *scale = builder->facts->scale;
	struct cell_table *table = &builder->table;
	uint64_t ip = access->site->ip;
	uint64_t shape = (line + 1) << 24 | access__offset(access, scale) << 16 |
			 access->size << 8 | (access->flags & ACCESS_WRITE);
	const union hash_value *known = hashmap__find(&builder->index, ip, shape);
	if (known)
		return known->number;
	union hash_value *site = hashmap__findnew(&builder->index, ip, 0);
	if (!site->number)
		site->number = ++table->nr_sites;
	*vec__append(&table->cells) =
		(struct cell){ .example = access,
			       .bytes = access->site->is_nil_check ? 0
								   : access__bytes(access, scale),
			       .line = line,
			       .site = site->number - 1 };
	hashmap__findnew(&builder->index, ip, shape)->number = table->cells.len - 1;
	return table->cells.len - 1;
}

/* Half of what writes of words, spread evenly over the line, would give. */
static double least_chance(const struct cell *cell, const struct scale *scale)
{
	return MAX(cell->example->size, sizeof(uint64_t)) / (2.0 * scale->line_size);
}

static unsigned int first_bit(byte_mask bytes)
{
	return (uint64_t)bytes ? __builtin_ctzll(bytes) : 64 + __builtin_ctzll(bytes >> 64);
}

/*
 * A trap takes no longer than the shortest time between one thread's hits, and twice that ends a
 * run. One wide write can set off several watchpoints with a single trap.
 */
static uint64_t find_run_gap(const struct line *line)
{
	const struct access *last = NULL;
	uint64_t gap_ns = BUSY_HIT_NS;
	vec__for_each(hit, &line->accesses) {
		if (!(hit->flags & ACCESS_WATCHED))
			continue;
		if (last && last->thread == hit->thread && hit->time_ns - last->time_ns > NS_PER_US)
			gap_ns = MIN(gap_ns, 2 * (hit->time_ns - last->time_ns));
		last = hit;
	}
	return gap_ns;
}

/* Whether the thread hit the same bytes before, with nothing but traps in between. */
static bool is_repeated_hit(const struct line *line, const struct access *hit, uint64_t gap_ns)
{
	uint64_t run_start_ns = hit->time_ns;
	size_t reach = MIN(hit - line->accesses.items, RUN_REACH);
	for (size_t back = 1; back <= reach; back++) {
		const struct access *earlier = hit - back;
		if (run_start_ns - earlier->time_ns > gap_ns)
			break;
		if (earlier->thread != hit->thread || !(earlier->flags & ACCESS_WATCHED))
			continue;
		if (earlier->vaddr == hit->vaddr)
			return true;
		run_start_ns = earlier->time_ns;
	}
	return false;
}

static void count_writes(struct cell_builder *builder, const struct line *line,
			 struct line_bytes *bytes)
{
	memset(builder->hits_at, 0, sizeof(builder->hits_at));
	memset(builder->writes_at, 0, sizeof(builder->writes_at));
	builder->run_gap_ns = find_run_gap(line);
	builder->has_repeated_hits = false;
	vec__for_each(access, &line->accesses) {
		bool writes = access->flags & ACCESS_WRITE;
		bytes->counts[writes]++;
		byte_mask written = writes ? access__bytes(access, builder->facts->scale) : 0;
		bytes->written |= written;
		bool watched = access->flags & ACCESS_WATCHED;
		builder->has_repeated_hits |=
			watched && is_repeated_hit(line, access, builder->run_gap_ns);
		bytes->nr_sampled_writes += writes && !watched;
		for (; written; written &= written - 1)
			(watched ? builder->hits_at : builder->writes_at)[first_bit(written)]++;
	}
}

/* If a thread's writes are truly shared, rivals make them as often. One of them is its own. */
static double chance_of_overlap(const struct cell_builder *builder, const struct cell *cell)
{
	double others = cell->example->flags & ACCESS_WRITE
				? builder->writes_at[first_bit(cell->bytes)] - 1.0
				: 0;
	return fmax(others / MAX(builder->table.lines[cell->line].nr_sampled_writes, 1),
		    least_chance(cell, builder->facts->scale));
}

static void add_rival_write(struct cell_builder *builder, size_t number,
			    const struct access *victim, const struct access *write)
{
	const struct scale *scale = builder->facts->scale;
	struct cell *cell = vec__at(&builder->table.cells, number);
	/* A goroutine that has moved to another thread is not its own rival. */
	if (victim->goroutine && victim->goroutine == write->goroutine)
		return;
	/* Threads that follow each other on one CPU hand the line over in its cache. */
	if (cell->last_rival == write || !access__rivals(victim, write))
		return;
	cell->last_rival = write;
	byte_mask written = access__bytes(write, scale);
	cell->own.history.observed += (written & cell->bytes) != 0;
	cell->own.history.expected += chance_of_overlap(builder, cell);
	if (victim->flags & ACCESS_WRITE)
		builder->table.lines[cell->line].written_by_several |= written & cell->bytes;
	else
		builder->table.lines[cell->line].communicated |= written & cell->bytes;

	/* Probes are exact, and samples that are merely close would blur what they show. */
	uint64_t lag_ns =
		MAX(victim->time_ns, write->time_ns) - MIN(victim->time_ns, write->time_ns);
	if (lag_ns <= scale->period_ns / 2 && !activity__is_probed(builder->facts->activity))
		vec__push(&builder->encounters, (struct encounter){ number, written });
}

static void add_change(struct cell *cell, const struct probe_payload *probe)
{
	cell->nr_changed++;
	cell->nr_changes += probe->nr_changes;
	cell->nr_own_changes += probe->nr_own_changes;
	cell->changed_ns += probe->window_ns;
}

static void sum_up_history(struct cell *cell, const struct line_bytes *line,
			   const struct cell_builder *builder)
{
	const struct scale *scale = builder->facts->scale;
	/* The samples have missed whoever writes these bytes, so their silence proves nothing. */
	bool missed = cell->bytes & line->changed && !(cell->bytes & line->written);
	/*
	 * Ticks fall on the first of several writes to a line, so only probes tell which are rare.
	 */
	bool is_for_probes =
		cell->bytes & line->communicated && activity__is_probed(builder->facts->activity) &&
		!pool__may_evade_probes(builder->pool) && !(cell->example->flags & ACCESS_WRITE);
	if (missed || is_for_probes)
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

/*
 * A watchpoint takes as many hits from a rare writer as from a busy one, but a busy one's come in a
 * run. Beside such runs, the rest are writes in passing, as of a stop flag or at a reduction.
 */
static bool is_hit_in_passing(const struct cell_builder *builder, const struct line *line,
			      const struct access *write)
{
	if (!(write->flags & ACCESS_WATCHED))
		return false;
	if (builder->has_repeated_hits)
		return !is_repeated_hit(line, write, builder->run_gap_ns);
	return builder->hits_at[first_bit(access__bytes(write, builder->facts->scale))] == 1;
}

static void add_line(struct cell_builder *builder, size_t number)
{
	const struct pooled_line *pooled = &builder->pool->lines.items[number];
	const struct access *accesses = pooled->line->accesses.items;
	uint32_t *cell_of = builder->table.cell_of + pooled->first;
	struct line_bytes *bytes = &builder->table.lines[number];
	struct latest writes = { 0 };
	struct latest uses = { 0 };
	size_t first_cell = builder->table.cells.len;
	count_writes(builder, pooled->line, bytes);
	vec__for_each(access, &pooled->line->accesses) {
		size_t cell = cell_of[access - accesses] = findnew_cell(builder, number, access);
		builder->table.cells.items[cell].count++;
		const struct probe_payload *probe = access__probe(access, builder->facts);
		if (probe && probe->changed) {
			byte_mask changed =
				access__probed_bytes(access, probe->changed, builder->facts->scale);
			vec__push(&builder->encounters, (struct encounter){ cell, changed });
			bytes->changed |= changed;
			if (!(access->flags & ACCESS_WRITE))
				bytes->communicated |=
					changed & builder->table.cells.items[cell].bytes;
			add_change(&builder->table.cells.items[cell], probe);
		}
		if (latest__rival_of(&writes, access))
			add_rival_write(builder, cell, access, latest__rival_of(&writes, access));
		const struct access *victim = latest__rival_of(&uses, access);
		latest__add(&uses, access);
		if (!(access->flags & ACCESS_WRITE) ||
		    is_hit_in_passing(builder, pooled->line, access))
			continue;
		if (victim)
			add_rival_write(builder, cell_of[victim - accesses], victim, access);
		latest__add(&writes, access);
	}
	for (size_t i = first_cell; i < builder->table.cells.len; i++)
		sum_up_history(&builder->table.cells.items[i], bytes, builder);
}

/* Chance is drawn from the line's own encounters, or from the pool's where it has few. */
static void count_encounters(struct cell_builder *builder)
{
	const struct encounter *all = builder->encounters.items;
	const struct cell *cells = builder->table.cells.items;
	for (size_t first = 0, end = 0; first < builder->encounters.len; first = end) {
		while (end < builder->encounters.len &&
		       cells[all[end].cell].line == cells[all[first].cell].line)
			end++;
		bool few = end - first < CHANCE_DRAWS;
		size_t range = few ? builder->encounters.len : end - first;
		for (size_t i = first; i < end; i++) {
			struct cell *cell = &builder->table.cells.items[all[i].cell];
			double chance = 0;
			const struct encounter *urn = few ? all : all + first;
			for (size_t draw = 0; draw < CHANCE_DRAWS; draw++)
				chance += (urn[hash__pair(i, draw) % range].written &
					   cell->bytes) != 0;
			cell->own.encounters.observed += (all[i].written & cell->bytes) != 0;
			cell->own.encounters.expected += chance / CHANCE_DRAWS;
		}
	}
}

struct cell_table cell_table__gather(const struct pool *pool, const struct recording_facts *facts)
{
	struct cell_builder builder = {
		.pool = pool,
		.facts = facts,
		.table.cell_of = xcalloc(pool->nr_accesses, sizeof(uint32_t)),
		.table.lines = xcalloc(pool->lines.len, sizeof(struct line_bytes)),
	};
	for (size_t i = 0; i < pool->lines.len; i++)
		add_line(&builder, i);
	count_encounters(&builder);
	vec__exit(&builder.encounters);
	hashmap__exit(&builder.index);
	return builder.table;
}

void cell_table__exit(struct cell_table *table)
{
	vec__exit(&table->cells);
	free(table->cell_of);
	free(table->lines);
}
