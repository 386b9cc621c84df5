#include "c2c/analysis/tables/perf_tables.h"

#include "c2c/analysis/tables/rows.h"
#include "common/base/parallel.h"

enum {
	/* A line is listed if it has at least one in this many of the transfers. */
	LISTED_ONE_IN = 1000
};

/* The order in which perf lists lines with equal counts. */
enum memory_rank {
	RANK_KERNEL,
	RANK_KERNEL_UNMAPPED,
	RANK_PRIVATE,
	RANK_FILE_OR_SHARED,
	RANK_UNMAPPED,
};

static enum memory_rank rank_of(const struct line *line)
{
	const struct map *map = line->data.map;
	if (line->key.backing == KERNEL_BACKING)
		return map ? RANK_KERNEL : RANK_KERNEL_UNMAPPED;
	if (!map)
		return RANK_UNMAPPED;
	return map->kind == MAP_KIND_FILE || map->shared ? RANK_FILE_OR_SHARED : RANK_PRIVATE;
}

static int compare_memory(const struct perf_line *a, const struct perf_line *b)
{
	int order = COMPARE(rank_of(a->line), rank_of(b->line));
	if (!order && rank_of(a->line) == RANK_PRIVATE)
		order = COMPARE(a->line->accesses.items->thread->process->pid,
				b->line->accesses.items->thread->process->pid);
	if (!order)
		order = COMPARE(a->vaddr, b->vaddr);
	return order ? order : COMPARE(a->line->key.backing, b->line->key.backing);
}

static int compare_lines(const void *left, const void *right)
{
	const struct perf_line *a = left, *b = right;
	int order = COMPARE(b->metric, a->metric);
	if (!order)
		order = COMPARE(b->counters.of[COUNT_STORE_TRANSFERS],
				a->counters.of[COUNT_STORE_TRANSFERS]);
	return order ? order : compare_memory(a, b);
}

static bool is_notable(uint64_t part, uint64_t whole)
{
	return part && part * LISTED_ONE_IN >= whole;
}

static bool is_listed(const struct perf_tables *tables, const struct perf_line *line)
{
	if (tables->query.listing == PERF_LIST_NONE || !line->counters.of[COUNT_RECORDS])
		return false;
	return tables->query.listing == PERF_LIST_ALL || is_notable(line->metric, tables->metric) ||
	       is_notable(line->counters.of[COUNT_STORE_TRANSFERS],
			  tables->all.of[COUNT_STORE_TRANSFERS]);
}

static void count_shared(struct perf_tables *tables, const struct perf_counters *counters)
{
	if (!perf_counters__sum(counters, COUNTERS_HITM | COUNTERS_PEER | COUNTER(STORE_TRANSFERS)))
		return;
	tables->nr_shared_lines++;
	for (size_t i = 0; i < NR_PERF_COUNTERS; i++)
		tables->shared.of[i] += counters->of[i];
}

static void count_all(struct perf_tables *tables, const struct report *report)
{
	vec__for_each(source, &report->sources) {
		uint64_t selected = perf_counters__select(source->data_src, source->has_address,
							  source->mapped);
		perf_counters__add(&tables->all, selected, source->samples);
	}
	tables->metric =
		perf_counters__sum(&tables->all, perf_display__counters(tables->query.display));
}

/* Each part takes every n-th line, since the hot ones tend to come first. */
struct division {
	const struct report *report;
	SPAN(struct perf_tables) parts;
};

static void list_part(void *ctx, size_t number)
{
	const struct division *division = ctx;
	const struct report *report = division->report;
	struct perf_tables part = division->parts.items[number];
	uint64_t metric = perf_display__counters(part.query.display);
	AUTO(row_builder) *builder = row_builder__new(&part.query, report->env, &part.arena);
	for (size_t i = number; i < report->lines.len; i += division->parts.len) {
		struct perf_line entry = { .line = &report->lines.items[i] };
		row_builder__count(builder, entry.line, &entry.counters);
		entry.metric = perf_counters__sum(&entry.counters, metric);
		count_shared(&part, &entry.counters);
		if (!is_listed(&part, &entry))
			continue;
		row_builder__build(builder, &entry);
		vec__push(&part.lines, entry);
	}
	division->parts.items[number] = part;
}

static void merge_part(struct perf_tables *tables, struct perf_tables *part)
{
	tables->nr_shared_lines += part->nr_shared_lines;
	for (size_t i = 0; i < NR_PERF_COUNTERS; i++)
		tables->shared.of[i] += part->shared.of[i];
	vec__for_each(line, &part->lines)
		vec__push(&tables->lines, *line);
	vec__exit(&part->lines);
	arena__adopt(&tables->arena, &part->arena);
}

static void list_lines(struct perf_tables *tables, const struct report *report)
{
	size_t nr_accesses = 0;
	vec__for_each(line, &report->lines)
		nr_accesses += line->accesses.len;
	size_t nr_parts = parallel__width(nr_accesses);
	AUTO_FREE struct perf_tables *parts = xcalloc(nr_parts, sizeof(*parts));
	for (size_t i = 0; i < nr_parts; i++)
		parts[i] = *tables;
	parallel__for(nr_parts, nr_accesses, list_part,
		      &(struct division){ report, { parts, nr_parts } });
	for (size_t i = 0; i < nr_parts; i++)
		merge_part(tables, &parts[i]);

	vec__sort(&tables->lines, compare_lines);
	for (size_t i = 0; i < tables->lines.len; i++)
		tables->lines.items[i].index = i;
}

struct perf_tables *perf_tables__new(const struct report *report, const struct perf_query *query)
{
	struct perf_tables *tables = xcalloc(1, sizeof(*tables));
	tables->query = *query;
	if (query->display == PERF_DISPLAY_DEFAULT)
		tables->query.display =
			report->env->arch == ARCH_ARM64 ? PERF_DISPLAY_PEER : PERF_DISPLAY_TOTAL;
	count_all(tables, report);
	list_lines(tables, report);
	return tables;
}

void perf_tables__free(struct perf_tables *tables)
{
	if (!tables)
		return;
	vec__exit(&tables->lines);
	arena__exit(&tables->arena);
	free(tables);
}
