#include "c2c/view/perf/model.h"

#include "c2c/view/perf/rows.h"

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

static bool is_listed(const struct perf_model *model, const struct perf_line *line)
{
	if (model->options.stats_only || !line->counters.of[COUNT_RECORDS])
		return false;
	return model->options.show_all || is_notable(line->metric, model->metric) ||
	       is_notable(line->counters.of[COUNT_STORE_TRANSFERS],
			  model->all.of[COUNT_STORE_TRANSFERS]);
}

static void count_shared(struct perf_model *model, const struct perf_counters *counters)
{
	if (!perf_counters__sum(counters, COUNTERS_HITM | COUNTERS_PEER | COUNTER(STORE_TRANSFERS)))
		return;
	model->nr_shared_lines++;
	for (size_t i = 0; i < NR_PERF_COUNTERS; i++)
		model->shared.of[i] += counters->of[i];
}

static void build_lines(struct perf_model *model)
{
	struct row_builder builder = { .model = model };
	VEC(struct perf_line) listed = { 0 };
	vec__for_each(line, &model->report->lines) {
		struct perf_line entry = { .line = line };
		row_builder__count(&builder, line, &entry.counters);
		entry.metric = perf_counters__sum(&entry.counters,
						  perf_display__counters(model->options.display));
		count_shared(model, &entry.counters);
		if (!is_listed(model, &entry))
			continue;
		row_builder__build(&builder, &entry);
		vec__push(&listed, entry);
	}
	row_builder__exit(&builder);

	model->lines.items = listed.items;
	model->lines.len = listed.len;
	vec__sort(&listed, compare_lines);
	for (size_t i = 0; i < listed.len; i++)
		listed.items[i].index = i;
}

struct perf_model *perf_model__new(const struct report *report, const struct perf_options *options)
{
	struct perf_model *model = xcalloc(1, sizeof(*model));
	model->report = report;
	model->options = *options;
	if (options->display == PERF_DISPLAY_DEFAULT)
		model->options.display =
			report->env->arch == ARCH_ARM64 ? PERF_DISPLAY_PEER : PERF_DISPLAY_TOTAL;
	vec__for_each(source, &report->sources)
		perf_counters__add(&model->all,
				   perf_counters__select(source->data_src, source->has_address,
							 source->mapped),
				   source->samples);
	model->metric =
		perf_counters__sum(&model->all, perf_display__counters(model->options.display));
	build_lines(model);
	return model;
}

void perf_model__free(struct perf_model *model)
{
	if (!model)
		return;
	free(model->lines.items);
	hashmap__exit(&model->code_names);
	arena__exit(&model->arena);
	free(model);
}
