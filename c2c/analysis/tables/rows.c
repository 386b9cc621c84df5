#include "c2c/analysis/tables/rows.h"

#include <math.h>

/* One data source word. A recording has few, so each is decoded once. */
struct data_source {
	uint64_t counters;
	uint64_t samples; /* on the line that is being counted */
};

/* The samples that would make one row. */
struct group {
	uint32_t offset;
	uint32_t nr_samples;
	uint64_t counters;
	struct perf_row *row; /* NULL if it is not shown */
};

struct cpu_tally {
	uint32_t samples;
	uint32_t metric;
	uint32_t stores;
};

struct row_builder {
	const struct perf_query *query;
	const struct env *env;
	struct arena *arena;
	uint64_t metric;	/* the counters behind -d */
	struct hashmap sources; /* by their word */
	struct arena source_arena;

	/* Of the present line. */
	VEC(struct data_source *) line_sources;
	VEC(struct group) groups;
	VEC(uint32_t) group_of; /* by the index of the access */

	/* Of the present row. */
	VEC(struct cpu_tally) by_cpu;
	struct idset cpus;
	struct idset nodes;
};

uint64_t perf_display__counters(enum perf_display display)
{
	switch (display) {
	case PERF_DISPLAY_LOCAL:
		return COUNTER(LOCAL_HITM);
	case PERF_DISPLAY_REMOTE:
		return COUNTER(REMOTE_HITM);
	case PERF_DISPLAY_PEER:
		return COUNTERS_PEER;
	default:
		return COUNTERS_HITM;
	}
}

struct row_builder *row_builder__new(const struct perf_query *query, const struct env *env,
				     struct arena *arena)
{
	struct row_builder *builder = xcalloc(1, sizeof(*builder));
	builder->query = query;
	builder->env = env;
	builder->arena = arena;
	builder->metric = perf_display__counters(query->display);
	return builder;
}

void row_builder__free(struct row_builder *builder)
{
	if (!builder)
		return;
	hashmap__exit(&builder->sources);
	arena__exit(&builder->source_arena);
	vec__exit(&builder->line_sources);
	vec__exit(&builder->groups);
	vec__exit(&builder->group_of);
	vec__exit(&builder->by_cpu);
	idset__exit(&builder->cpus);
	idset__exit(&builder->nodes);
	free(builder);
}

static struct data_source *add_source(struct row_builder *builder, uint64_t word)
{
	struct data_source *source = arena__new(&builder->source_arena, struct data_source, 1);
	source->counters = perf_counters__select(word, true, true);
	hashmap__findnew(&builder->sources, word, 0)->pointer = source;
	hashmap__keep_sparse(&builder->sources);
	return source;
}

static inline struct data_source *source_of(struct row_builder *builder,
					    const struct access *access)
{
	const union hash_value *known = hashmap__find(&builder->sources, access->data_src, 0);
	return known ? known->pointer : add_source(builder, access->data_src);
}

void row_builder__count(struct row_builder *builder, const struct line *line,
			struct perf_counters *counters)
{
	builder->line_sources.len = 0;
	vec__for_each(access, &line->accesses) {
		if (!access__is_hardware_sample(access))
			continue;
		struct data_source *source = source_of(builder, access);
		if (!source->samples++)
			vec__push(&builder->line_sources, source);
	}
	vec__for_each(source, &builder->line_sources) {
		perf_counters__add(counters, (*source)->counters, (*source)->samples);
		(*source)->samples = 0;
	}
}

/* Its nodes are gathered in the builder's `nodes`. */
struct memory_tally {
	int32_t last_node;
	uint64_t last_paddr;
	uint32_t paddr_changes;
};

static struct memory_tally start_memory(struct row_builder *builder)
{
	builder->nodes.len = 0;
	return (struct memory_tally){ .last_node = NODE_UNKNOWN };
}

static inline void tally_memory(struct row_builder *builder, struct memory_tally *tally,
				const struct access *access)
{
	if (access->memory_node == NODE_UNKNOWN)
		return;
	if (access->memory_node != tally->last_node)
		idset__add(&builder->nodes, access->memory_node);
	tally->last_node = access->memory_node;
	if (access->paddr) {
		tally->paddr_changes += access->paddr != tally->last_paddr;
		tally->last_paddr = access->paddr;
	}
}

static struct perf_memory finish_memory(struct row_builder *builder,
					const struct memory_tally *tally)
{
	struct perf_memory memory = { .paddr_changes = tally->paddr_changes };
	arena__keep(builder->arena, &memory.nodes, &builder->nodes);
	return memory;
}

static void tally_cpu(struct row_builder *builder, int32_t cpu, uint64_t counters)
{
	if (cpu < 0)
		return;
	while (builder->by_cpu.len <= (size_t)cpu)
		vec__append(&builder->by_cpu);
	struct cpu_tally *tally = &builder->by_cpu.items[cpu];
	if (!tally->samples++)
		idset__add(&builder->cpus, cpu);
	tally->metric += (counters & builder->metric) != 0;
	tally->stores += (counters & COUNTER(STORES)) != 0;
}

/* Its list of CPUs is written to `room`. */
static struct perf_node_use sum_node(const struct row_builder *builder, int32_t node, int32_t *room)
{
	struct perf_node_use use = { .node = node };
	use.cpus.items = room;
	vec__for_each(cpu, &builder->cpus) {
		if (env__node_of_cpu(builder->env, *cpu) != node)
			continue;
		room[use.cpus.len++] = *cpu;
		use.metric += builder->by_cpu.items[*cpu].metric;
		use.stores += builder->by_cpu.items[*cpu].stores;
	}
	return use;
}

/* Sums the tallies of the row's CPUs by node, and clears them. */
static void finish_cpus(struct row_builder *builder, struct perf_row *row)
{
	builder->nodes.len = 0;
	vec__for_each(cpu, &builder->cpus) {
		int32_t node = env__node_of_cpu(builder->env, *cpu);
		if (node != NODE_UNKNOWN)
			idset__add(&builder->nodes, node);
	}
	row->nr_cpus = builder->cpus.len;
	row->nodes.items = arena__new(builder->arena, struct perf_node_use, builder->nodes.len);
	int32_t *room = arena__new(builder->arena, int32_t, row->nr_cpus);
	vec__for_each(node, &builder->nodes) {
		struct perf_node_use use = sum_node(builder, *node, room);
		row->nodes.items[row->nodes.len++] = use;
		room += use.cpus.len;
	}
	vec__for_each(cpu, &builder->cpus)
		builder->by_cpu.items[*cpu] = (struct cpu_tally){ 0 };
	builder->cpus.len = 0;
}

/* A running mean, so that a mean of exactly one half is rounded as it is in perf. */
struct mean {
	double value;
	uint32_t count;
};

static void add_to_mean(struct mean *mean, uint32_t value)
{
	mean->value += (value - mean->value) / ++mean->count;
}

static void count_sample(struct perf_row *row, uint64_t counters, uint64_t metric)
{
	row->metric += (counters & metric) != 0;
	row->store_l1_hits += (counters & COUNTER(STORE_L1_HIT)) != 0;
	row->store_l1_misses += (counters & COUNTER(STORE_L1_MISS)) != 0;
	row->store_no_level += (counters & COUNTER(STORE_NO_LEVEL)) != 0;
	row->stores += (counters & COUNTER(STORES)) != 0;
	row->records += (counters & COUNTERS_ALL_LEVELS) != 0;
}

static void count_row(struct row_builder *builder, struct perf_row *row)
{
	struct mean means[NR_TRANSFERS] = { 0 };
	struct memory_tally memory = start_memory(builder);
	vec__for_each(each, &row->samples) {
		const struct access *access = *each;
		uint64_t counters = source_of(builder, access)->counters;
		count_sample(row, counters, builder->metric);
		row->has_callers |= access->site->callers.len > 0;
		tally_memory(builder, &memory, access);
		tally_cpu(builder, access->cpu, counters);
		if (!(counters & COUNTER(LOADS)))
			continue;
		uint64_t transfer = counters & (COUNTERS_HITM | COUNTERS_PEER);
		add_to_mean(&means[transfer ? __builtin_ctzll(transfer) : CYCLES_OTHER_LOADS],
			    access->latency);
		row->load_cycles += access->latency;
	}
	for (int transfer = 0; transfer < NR_TRANSFERS; transfer++) {
		row->transfers[transfer] = transfer == TRANSFER_NONE ? 0 : means[transfer].count;
		row->mean_cycles[transfer] = nearbyint(means[transfer].value);
	}
	row->memory = finish_memory(builder, &memory);
	finish_cpus(builder, row);
}

static const char *object_of(const struct site *site)
{
	return site->place.dso ? dso__name(site->place.dso) : "";
}

static inline uint64_t key_of(enum perf_key key, const struct thread *thread,
			      const struct site *site)
{
	switch (key) {
	case PERF_KEY_PID:
		return thread->process->pid;
	case PERF_KEY_TID:
		return thread->tid;
	case PERF_KEY_CODE:
		return site->ip;
	default:
		return hash__bytes(object_of(site), strlen(object_of(site)));
	}
}

static int compare_by_key(enum perf_key key, const struct perf_row *a, const struct perf_row *b)
{
	if (key == PERF_KEY_DSO)
		return strcmp(object_of(a->site), object_of(b->site));
	int order = COMPARE(key_of(key, a->thread, a->site), key_of(key, b->thread, b->site));
	return key == PERF_KEY_PID ? -order : order; /* as perf has it */
}

static int compare_rows(const void *left, const void *right, void *ctx)
{
	const struct perf_row *a = left, *b = right;
	const struct row_builder *builder = ctx;
	const struct perf_query *query = builder->query;
	if (a->offset != b->offset)
		return COMPARE(a->offset, b->offset);
	int order = COMPARE(b->metric, a->metric);
	if (!order && query->display == PERF_DISPLAY_LOCAL)
		order = COMPARE(b->transfers[TRANSFER_REMOTE_HITM],
				a->transfers[TRANSFER_REMOTE_HITM]);
	if (!order && query->display == PERF_DISPLAY_REMOTE)
		order = COMPARE(b->transfers[TRANSFER_LOCAL_HITM],
				a->transfers[TRANSFER_LOCAL_HITM]);
	for (size_t i = 0; i < query->nr_keys && !order; i++)
		order = compare_by_key(query->keys[i], a, b);
	return order;
}

/* A line's key and its addresses agree in their offset in a page. */
static uint32_t offset_in(const struct line *line, const struct access *access)
{
	return (access->vaddr - line->key.offset) % SMALLEST_PAGE;
}

/* Fills `groups`, and `group_of` for each sample among the line's accesses. */
static void group_samples(struct row_builder *builder, const struct line *line)
{
	const struct perf_query *query = builder->query;
	CLEANUP(hashmap__exit) struct hashmap numbers = { 0 };
	builder->groups.len = 0;
	vec__reserve(&builder->group_of, line->accesses.len);
	vec__for_each(access, &line->accesses) {
		if (!access__is_hardware_sample(access))
			continue;
		uint32_t offset = offset_in(line, access);
		uint64_t key = 0;
		for (size_t i = 0; i < query->nr_keys; i++)
			key = hash__pair(key_of(query->keys[i], access->thread, access->site), key);
		union hash_value *slot = hashmap__findnew(&numbers, offset, key);
		if (!slot->number) {
			vec__push(&builder->groups, (struct group){ .offset = offset });
			slot->number = builder->groups.len;
		}
		builder->group_of.items[access - line->accesses.items] = slot->number - 1;
		struct group *group = vec__at(&builder->groups, slot->number - 1);
		group->nr_samples++;
		group->counters |= source_of(builder, access)->counters;
	}
}

/* Gives an empty row to each group that is shown. */
static void make_rows(struct row_builder *builder, struct perf_line *line)
{
	uint64_t shown = builder->metric | COUNTER(STORES);
	size_t nr_rows = 0;
	vec__for_each(group, &builder->groups)
		nr_rows += (group->counters & shown) != 0;
	line->rows.items = arena__new(builder->arena, struct perf_row, nr_rows);
	vec__for_each(group, &builder->groups) {
		if (!(group->counters & shown))
			continue;
		group->row = &line->rows.items[line->rows.len++];
		group->row->offset = group->offset;
		group->row->samples.items =
			arena__new(builder->arena, const struct access *, group->nr_samples);
	}
}

static void deal_samples(struct row_builder *builder, struct perf_line *line)
{
	assert(builder->groups.items); /* a listed line has a sample */
	struct memory_tally memory = start_memory(builder);
	vec__for_each(access, &line->line->accesses) {
		if (!access__is_hardware_sample(access))
			continue;
		tally_memory(builder, &memory, access);
		uint32_t group = builder->group_of.items[access - line->line->accesses.items];
		struct perf_row *row = vec__at(&builder->groups, group)->row;
		if (row)
			row->samples.items[row->samples.len++] = access;
	}
	line->memory = finish_memory(builder, &memory);
}

void row_builder__build(struct row_builder *builder, struct perf_line *line)
{
	const struct access *first = line->line->accesses.items;
	line->vaddr = first->vaddr - offset_in(line->line, first);
	group_samples(builder, line->line);
	make_rows(builder, line);
	deal_samples(builder, line);
	vec__for_each(row, &line->rows) {
		row->site = row->samples.items[0]->site;
		row->thread = row->samples.items[0]->thread;
		count_row(builder, row);
	}
	qsort_r(line->rows.items, line->rows.len, sizeof(struct perf_row), compare_rows, builder);
}
