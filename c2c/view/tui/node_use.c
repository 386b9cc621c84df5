#include "c2c/view/tui/node_use.h"

#include "c2c/analysis/tables/node_uses.h"
#include "c2c/view/parts/phrase.h"
#include "common/ui/format.h"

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

static void format_loads(const struct cell *cell)
{
	const struct node_use *use = cell->row;
	cell__printf(cell, "%s", format__count(use->loads).text);
}

static void format_stores(const struct cell *cell)
{
	const struct node_use *use = cell->row;
	cell__printf(cell, "%s", format__count(use->stores).text);
}

static void format_transfers(const struct cell *cell)
{
	const struct report *report = cell->ctx;
	const struct node_use *use = cell->row;
	if (report->engine->measures_transfers)
		cell__printf(cell, "%s", format__count(use->transfers).text);
}

void node_use__write(struct document *doc, const struct finding *finding)
{
	static const struct column columns[] = {
		{ .title = "Node", .format = format_node },
		{ .title = "Loads", .format = format_loads, .numeric = true },
		{ .title = "Stores", .format = format_stores, .numeric = true },
		{ .title = "Transfers",
		  .format = format_transfers,
		  .numeric = true,
		  .optional = true },
		{ .title = "CPUs", .format = format_cpus, .wraps = true },
	};
	CLEANUP(node_uses__exit) struct node_uses uses = node_uses__count(doc->report, finding);
	AUTO(table) *table = table__new(columns, ARRAY_SIZE(columns), doc->report);
	vec__for_each(use, &uses)
		table__add_row(table, use);
	doc->ops->group(doc, "Sampled accesses by node");
	doc->ops->table(doc, table);
}
