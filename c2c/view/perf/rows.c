#include "c2c/view/perf/rows.h"

#include <math.h>

void row_builder__exit(struct row_builder *builder)
{
	hashmap__exit(&builder->selections);
	vec__exit(&builder->cpu_marks);
}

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

static uint64_t counters_of(struct row_builder *builder, const struct access *access)
{
	union hash_value *slot = hashmap__findnew(&builder->selections, access->data_src, 0);
	if (!slot->number)
		slot->number = perf_counters__select(access->data_src, true, true);
	return slot->number;
}

/* A watchpoint hit, or the far half of an access that crosses lines, is no hardware sample. */
static bool is_sample(const struct access *access)
{
	return access->data_src != 0;
}

void row_builder__count(struct row_builder *builder, const struct line *line,
			struct perf_counters *counters)
{
	vec__for_each(access, &line->accesses)
		if (is_sample(access))
			perf_counters__add(counters, counters_of(builder, access), 1);
}

struct memory_tally {
	struct idset nodes;
	int32_t last_node;
	uint64_t last_paddr;
	uint32_t paddr_changes;
};

static void tally_memory(struct memory_tally *tally, const struct access *access)
{
	if (access->memory_node == NODE_UNKNOWN)
		return;
	if (!tally->nodes.len || access->memory_node != tally->last_node)
		idset__add(&tally->nodes, access->memory_node);
	tally->last_node = access->memory_node;
	if (access->paddr && access->paddr != tally->last_paddr) {
		tally->paddr_changes++;
		tally->last_paddr = access->paddr;
	}
}

static struct perf_memory finish_memory(struct perf_model *model, struct memory_tally *tally)
{
	AUTO_FREE char *list = idset__format(tally->nodes.items, tally->nodes.len);
	const char *nodes = tally->nodes.len ? arena__strdup(&model->arena, list) : "N/A";
	idset__exit(&tally->nodes);
	return (struct perf_memory){ nodes, tally->paddr_changes };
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

static void count_row(struct row_builder *builder, struct perf_row *row)
{
	struct perf_counters counters = { 0 };
	struct mean means[NR_TRANSFERS] = { 0 };
	struct memory_tally memory = { 0 };
	vec__for_each(each, &row->accesses) {
		const struct access *access = *each;
		uint64_t selected = counters_of(builder, access);
		perf_counters__add(&counters, selected, 1);
		tally_memory(&memory, access);
		if (!(selected & COUNTER(LOADS)))
			continue;
		uint64_t transfer = selected & (COUNTERS_HITM | COUNTERS_PEER);
		add_to_mean(&means[transfer ? __builtin_ctzll(transfer) : CYCLES_OTHER_LOADS],
			    access->latency);
		row->load_cycles += access->latency;
	}
	for (int transfer = 0; transfer < NR_TRANSFERS; transfer++) {
		row->transfers[transfer] = counters.of[transfer];
		row->mean_cycles[transfer] = nearbyint(means[transfer].value);
	}
	row->metric = perf_counters__sum(&counters,
					 perf_display__counters(builder->model->options.display));
	row->store_l1_hits = counters.of[COUNT_STORE_L1_HIT];
	row->store_l1_misses = counters.of[COUNT_STORE_L1_MISS];
	row->store_no_level = counters.of[COUNT_STORE_NO_LEVEL];
	row->stores = counters.of[COUNT_STORES];
	row->records = perf_counters__sum(&counters, COUNTERS_ALL_LEVELS);
	row->memory = finish_memory(builder->model, &memory);
}

static bool mark_cpu(struct row_builder *builder, int32_t cpu)
{
	while (builder->cpu_marks.len <= (size_t)cpu)
		vec__push(&builder->cpu_marks, 0);
	bool is_new = builder->cpu_marks.items[cpu] != builder->nr_rows;
	builder->cpu_marks.items[cpu] = builder->nr_rows;
	return is_new;
}

struct node_tally {
	struct perf_node_use use;
	struct idset cpus;
};

static int compare_node_tallies(const void *left, const void *right)
{
	const struct node_tally *a = left, *b = right;
	return COMPARE(a->use.node, b->use.node);
}

static void count_nodes(struct row_builder *builder, struct perf_row *row)
{
	struct perf_model *model = builder->model;
	uint64_t metric = perf_display__counters(model->options.display);
	AUTO_VEC(struct node_tally) tallies = { 0 };
	builder->nr_rows++;
	vec__for_each(each, &row->accesses) {
		const struct access *access = *each;
		bool new_cpu = access->cpu >= 0 && mark_cpu(builder, access->cpu);
		row->nr_cpus += new_cpu;
		int32_t node = env__node_of_cpu(model->report->env, access->cpu);
		if (node == NODE_UNKNOWN)
			continue;
		size_t i = 0;
		while (i < tallies.len && tallies.items[i].use.node != node)
			i++;
		struct node_tally *tally =
			i < tallies.len ? &tallies.items[i] : vec__append(&tallies);
		uint64_t selected = counters_of(builder, access);
		tally->use.node = node;
		tally->use.metric += (selected & metric) != 0;
		tally->use.stores += (selected & COUNTER(STORES)) != 0;
		if (new_cpu)
			idset__add(&tally->cpus, access->cpu);
	}
	vec__sort(&tallies, compare_node_tallies);
	row->nodes.items = arena__new(&model->arena, struct perf_node_use, tallies.len);
	vec__for_each(tally, &tallies) {
		arena__keep(&model->arena, &tally->use.cpus, &tally->cpus);
		idset__exit(&tally->cpus);
		row->nodes.items[row->nodes.len++] = tally->use;
	}
}

static const char *object_of(const struct access *access)
{
	const struct dso *dso = access->site->place.dso;
	return dso ? dso__name(dso) : "";
}

static uint64_t key_of(enum perf_key key, const struct access *access)
{
	switch (key) {
	case PERF_KEY_PID:
		return access->thread->process->pid;
	case PERF_KEY_TID:
		return access->thread->tid;
	case PERF_KEY_CODE:
		return access->site->ip;
	default:
		return hash__bytes(object_of(access), strlen(object_of(access)));
	}
}

static int compare_by_key(enum perf_key key, const struct access *a, const struct access *b)
{
	if (key == PERF_KEY_DSO)
		return strcmp(object_of(a), object_of(b));
	int order = COMPARE(key_of(key, a), key_of(key, b));
	return key == PERF_KEY_PID ? -order : order; /* as perf has it */
}

static int compare_rows(const void *left, const void *right, void *ctx)
{
	const struct perf_row *a = left, *b = right;
	const struct perf_options *options = ctx;
	if (a->offset != b->offset)
		return COMPARE(a->offset, b->offset);
	int order = COMPARE(b->metric, a->metric);
	if (!order && options->display == PERF_DISPLAY_LOCAL)
		order = COMPARE(b->transfers[TRANSFER_REMOTE_HITM],
				a->transfers[TRANSFER_REMOTE_HITM]);
	if (!order && options->display == PERF_DISPLAY_REMOTE)
		order = COMPARE(b->transfers[TRANSFER_LOCAL_HITM],
				a->transfers[TRANSFER_LOCAL_HITM]);
	for (size_t i = 0; i < options->nr_keys && !order; i++)
		order = compare_by_key(options->keys[i], a->accesses.items[0],
				       b->accesses.items[0]);
	return order;
}

/* The accesses that would make one row. */
struct group {
	uint32_t offset;
	uint32_t nr_accesses;
	uint64_t counters;
	struct perf_row *row; /* NULL if it is not shown */
};

struct groups {
	struct group *items;
	size_t len;
	size_t capacity;
};

/* A line's key and its addresses agree in their offset in a page. */
static uint32_t offset_in(const struct line *line, const struct access *access)
{
	return (access->vaddr - line->key.offset) % SMALLEST_PAGE;
}

/* Sets `group_of` for each sample among the line's accesses. */
static void group_accesses(struct row_builder *builder, const struct line *line,
			   struct groups *groups, uint32_t *group_of)
{
	const struct perf_options *options = &builder->model->options;
	struct hashmap index = { 0 };
	vec__for_each(access, &line->accesses) {
		if (!is_sample(access))
			continue;
		uint32_t offset = offset_in(line, access);
		uint64_t key = 0;
		for (size_t i = 0; i < options->nr_keys; i++)
			key = hash__pair(key_of(options->keys[i], access), key);
		union hash_value *slot = hashmap__findnew(&index, offset, key);
		if (!slot->number) {
			vec__push(groups, (struct group){ .offset = offset });
			slot->number = groups->len;
		}
		group_of[access - line->accesses.items] = slot->number - 1;
		struct group *group = vec__at(groups, slot->number - 1);
		group->nr_accesses++;
		group->counters |= counters_of(builder, access);
	}
	hashmap__exit(&index);
}

static void make_rows(struct perf_model *model, struct perf_line *line, struct groups *groups)
{
	uint64_t shown = perf_display__counters(model->options.display) | COUNTER(STORES);
	size_t nr_rows = 0;
	vec__for_each(group, groups)
		nr_rows += (group->counters & shown) != 0;
	line->rows.items = arena__new(&model->arena, struct perf_row, nr_rows);
	vec__for_each(group, groups) {
		if (!(group->counters & shown))
			continue;
		group->row = &line->rows.items[line->rows.len++];
		group->row->offset = group->offset;
		group->row->accesses.items =
			arena__new(&model->arena, const struct access *, group->nr_accesses);
	}
}

void row_builder__build(struct row_builder *builder, struct perf_line *line)
{
	struct perf_model *model = builder->model;
	const struct access *accesses = line->line->accesses.items;
	size_t nr_accesses = line->line->accesses.len;
	line->vaddr = accesses->vaddr - offset_in(line->line, accesses);

	struct groups groups = { 0 };
	AUTO_FREE uint32_t *group_of = xcalloc(nr_accesses, sizeof(*group_of));
	group_accesses(builder, line->line, &groups, group_of);
	make_rows(model, line, &groups);
	struct memory_tally memory = { 0 };
	for (size_t i = 0; i < nr_accesses && groups.len; i++) {
		if (!is_sample(&accesses[i]))
			continue;
		tally_memory(&memory, &accesses[i]);
		struct perf_row *row = groups.items[group_of[i]].row;
		if (row)
			row->accesses.items[row->accesses.len++] = &accesses[i];
	}
	vec__exit(&groups);
	line->memory = finish_memory(model, &memory);

	vec__for_each(row, &line->rows) {
		count_row(builder, row);
		count_nodes(builder, row);
	}
	qsort_r(line->rows.items, line->rows.len, sizeof(struct perf_row), compare_rows,
		&model->options);
}
