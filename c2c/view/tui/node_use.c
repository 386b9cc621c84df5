#include "c2c/view/tui/node_use.h"

#include "c2c/view/parts/phrase.h"
#include "common/ui/format.h"

enum count {
	COUNT_LOADS,
	COUNT_STORES,
	COUNT_TRANSFERS,
	NR_COUNTS,
};

struct node_use {
	int32_t node;
	struct idset cpus;
	uint64_t counts[NR_COUNTS];
};

struct node_uses {
	struct node_use *items;
	size_t len;
	size_t capacity;
};

static struct node_use *findnew_node(struct node_uses *uses, int32_t node)
{
	vec__for_each(use, uses)
		if (use->node == node)
			return use;
	vec__push(uses, (struct node_use){ .node = node });
	return vec__last(uses);
}

static void count_line(struct node_uses *uses, const struct env *env, const struct line *line,
		       bool by_hardware)
{
	vec__for_each(access, &line->accesses) {
		if (access->flags & ACCESS_WATCHED || (access->data_src != 0) != by_hardware)
			continue;
		struct node_use *use = findnew_node(uses, env__node_of_cpu(env, access->cpu));
		if (access->cpu >= 0)
			idset__add(&use->cpus, access->cpu);
		use->counts[access->flags & ACCESS_WRITE ? COUNT_STORES : COUNT_LOADS]++;
		use->counts[COUNT_TRANSFERS] += access->transfer != TRANSFER_NONE;
	}
}

static int compare_nodes(const void *a, const void *b)
{
	const struct node_use *left = a;
	const struct node_use *right = b;
	return COMPARE(left->node, right->node);
}

static void format_node(const struct cell *cell)
{
	const struct node_use *use = cell->row;
	if (use->node == NODE_UNKNOWN)
		cell__printf(cell, "unknown");
	else
		cell__printf(cell, "%d", use->node);
}

static void format_cpus(const struct cell *cell)
{
	const struct node_use *use = cell->row;
	phrase__ids(cell->text, (struct ids){ use->cpus.items, use->cpus.len });
}

static void format_count(const struct cell *cell)
{
	const struct report *report = cell->ctx;
	const struct node_use *use = cell->row;
	if (cell->arg != COUNT_TRANSFERS || report->hardware)
		cell__printf(cell, "%s", format__count(use->counts[cell->arg]).text);
}

void node_use__write(struct document *doc, const struct finding *finding)
{
	static const struct column columns[] = {
		{ .title = "Node", .format = format_node },
		{ .title = "Loads", .format = format_count, .arg = COUNT_LOADS, .numeric = true },
		{ .title = "Stores", .format = format_count, .arg = COUNT_STORES, .numeric = true },
		{ .title = "Transfers",
		  .format = format_count,
		  .arg = COUNT_TRANSFERS,
		  .numeric = true,
		  .optional = true },
		{ .title = "CPUs", .format = format_cpus, .wraps = true },
	};
	CLEANUP(vec__cleanup) struct node_uses uses = { 0 };
	vec__for_each(line, &finding->lines)
		count_line(&uses, doc->report->env, line->line, finding->metric != METRIC_CPU_TIME);
	vec__sort(&uses, compare_nodes);

	AUTO(table) *table = table__new(columns, ARRAY_SIZE(columns), doc->report);
	vec__for_each(use, &uses) {
		table__add_row(table, use);
		idset__exit(&use->cpus);
	}
	doc->ops->group(doc, "Sampled accesses by node");
	doc->ops->table(doc, table);
}
