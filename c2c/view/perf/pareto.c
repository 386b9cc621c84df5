/* The Shared Cache Line Distribution Pareto: a banner for each line, and then its rows. */
#include "c2c/view/perf/cells.h"
#include "c2c/view/perf/columns.h"
#include "c2c/view/perf/sections.h"
#include "common/ui/wrap.h"

enum {
	ABSENT_NODE_WIDTH = 21,
	TID_DIGITS = 7,
};

static void put_number(const struct perf_cell *cell)
{
	if (cell->row)
		perf__put_repeated(cell->out, ' ', cell->width);
	else
		perf_cell__put_number(cell, cell->line->index);
}

static uint32_t row_count(const struct perf_row *row, enum perf_counter counter)
{
	switch (counter) {
	case COUNT_STORE_L1_HIT:
		return row->store_l1_hits;
	case COUNT_STORE_L1_MISS:
		return row->store_l1_misses;
	case COUNT_STORE_NO_LEVEL:
		return row->store_no_level;
	default:
		return row->transfers[counter];
	}
}

/* The banner has the line's count, and each row its part of that. */
static void put_part(const struct perf_cell *cell)
{
	uint64_t whole = cell->line->counters.of[cell->arg];
	if (cell->row)
		perf_cell__put_percent(cell, row_count(cell->row, cell->arg), whole);
	else
		perf_cell__put_number(cell, whole);
}

static void put_offset(const struct perf_cell *cell)
{
	perf_cell__put_address(cell, cell->row ? cell->row->offset : cell->line->vaddr);
}

static void put_pid(const struct perf_cell *cell)
{
	perf__put_number(cell->out, cell->width, cell->row->thread->process->pid);
}

static void put_tid(const struct perf_cell *cell)
{
	const struct thread *thread = cell->row->thread;
	buffer__printf(cell->out, "%*d:%-*s", TID_DIGITS, thread->tid, cell->width - TID_DIGITS - 1,
		       thread->name);
}

static void put_code_address(const struct perf_cell *cell)
{
	perf_cell__put_address(cell, cell->row->site->ip);
}

static void put_cycles(const struct perf_cell *cell)
{
	perf_cell__put_number(cell, cell->row->mean_cycles[cell->arg]);
}

static void put_records(const struct perf_cell *cell)
{
	perf_cell__put_number(cell, cell->row->records);
}

static void put_cpus(const struct perf_cell *cell)
{
	perf_cell__put_number(cell, cell->row->nr_cpus);
}

/* Cut at the end, as in perf. */
static void put_name(const struct perf_cell *cell, const char *name)
{
	size_t length = wrap__clip(name, cell->width);
	buffer__put(cell->out, name, length);
	perf__put_repeated(cell->out, ' ', cell->width - (int)wrap__width(name, length));
}

static const struct perf_code *code_of(const struct perf_cell *cell)
{
	return perf_namer__code(cell->model->namer, cell->row->site);
}

/* The start of a template's name would tell nothing of the function, which comes last. */
static void put_symbol(const struct perf_cell *cell)
{
	const char *symbol = code_of(cell)->symbol;
	AUTO_FREE char *shortened = strchr(symbol, '<') ? wrap__shorten(symbol, cell->width) : NULL;
	put_name(cell, shortened ?: symbol);
}

static void put_object(const struct perf_cell *cell)
{
	put_name(cell, code_of(cell)->object);
}

static void put_source(const struct perf_cell *cell)
{
	put_name(cell, code_of(cell)->source);
}

static void put_node_share(struct buffer *out, uint64_t part, uint64_t whole)
{
	if (whole)
		buffer__printf(out, " %5.1f%%", perf__percent(part, whole));
	else
		buffer__printf(out, " %6s", "n/a");
}

static void put_node(const struct perf_cell *cell, const struct perf_node_use *use)
{
	int detail = cell->model->options.node_info;
	if (use != cell->row->nodes.items)
		perf__put_text(cell->out, " ");
	perf__put_number(cell->out, 2, use->node);
	if (detail == 1) {
		buffer__printf(cell->out, "{%2zu", use->cpus.len);
		put_node_share(cell->out, use->metric, cell->row->metric);
		put_node_share(cell->out, use->stores, cell->row->stores);
		buffer__printf(cell->out, "}");
	} else if (detail > 1) {
		AUTO_FREE char *list = idset__format(use->cpus.items, use->cpus.len);
		buffer__printf(cell->out, "{%s}", list);
	}
}

/* With -N every node has a place of its own, so that the eye can follow it down the rows. */
static size_t put_absent_nodes(const struct perf_cell *cell, int32_t below, size_t nr_passed)
{
	if (cell->model->options.node_info != 1)
		return 0;
	size_t nr_below = 0;
	vec__for_each(node, &cell->model->report->env->nodes)
		nr_below += node->id < below;
	if (nr_below > nr_passed)
		perf__put_repeated(cell->out, ' ', (nr_below - nr_passed) * ABSENT_NODE_WIDTH);
	return nr_below;
}

static void put_nodes(const struct perf_cell *cell)
{
	if (!cell->row->nodes.len) {
		buffer__printf(cell->out, "N/A");
		return;
	}
	size_t nr_passed = 0;
	vec__for_each(use, &cell->row->nodes) {
		nr_passed = put_absent_nodes(cell, use->node, nr_passed) + 1;
		put_node(cell, use);
	}
	put_absent_nodes(cell, INT32_MAX, nr_passed);
}

#define PART(text, counter) .title = (text), .width = 7, .put = put_part, .arg = (counter)
#define CYCLES(text, loads) .title = (text), .width = 8, .put = put_cycles, .arg = (loads)

static const struct perf_column hitm_parts[] = {
	{ PART("RmtHitm", COUNT_REMOTE_HITM), .above = "HITM", .span = 2, .ruled = true },
	{ PART("LclHitm", COUNT_LOCAL_HITM) },
};

static const struct perf_column peer_parts[] = {
	{ PART("Rmt", COUNT_REMOTE_PEER), .above = "Peer Snoop", .span = 2, .ruled = true },
	{ PART("Lcl", COUNT_LOCAL_PEER) },
};

static const struct perf_column stores_and_offset[] = {
	{ PART("L1 Hit", COUNT_STORE_L1_HIT), .above = "Store Refs", .span = 3, .ruled = true },
	{ PART("L1 Miss", COUNT_STORE_L1_MISS) },
	{ PART("N/A", COUNT_STORE_NO_LEVEL) },
	{ .above = "Data address",
	  .span = 3,
	  .ruled = true,
	  .title = "Offset",
	  .width = 18,
	  .put = put_offset },
};

static const struct perf_column hitm_cycles[] = {
	{ CYCLES("rmt hitm", TRANSFER_REMOTE_HITM), .above = "cycles", .span = 3, .ruled = true },
	{ CYCLES("lcl hitm", TRANSFER_LOCAL_HITM) },
};

static const struct perf_column peer_cycles[] = {
	{ CYCLES("rmt peer", TRANSFER_REMOTE_PEER), .above = "cycles", .span = 3, .ruled = true },
	{ CYCLES("lcl peer", TRANSFER_LOCAL_PEER) },
};

static const struct perf_column totals[] = {
	{ CYCLES("load", CYCLES_OTHER_LOADS) },
	{ .above = "Total", .title = "records", .width = 7, .put = put_records },
	{ .above = "cpu", .title = "cnt", .width = 8, .put = put_cpus },
};

static void add_column(struct perf_columns *columns, const char *above, const char *title,
		       int width, void (*put)(const struct perf_cell *cell))
{
	struct perf_column column = { .above = above, .title = title, .width = width, .put = put };
	perf_columns__add(columns, &column, 1);
}

static void choose_banner_columns(const struct perf_model *model, struct perf_columns *columns)
{
	bool peer = model->options.display == PERF_DISPLAY_PEER;
	columns->len = 0;
	add_column(columns, NULL, "Num", 5, put_number);
	perf_columns__add(columns, peer ? peer_parts : hitm_parts, ARRAY_SIZE(hitm_parts));
	perf_columns__add(columns, stores_and_offset, ARRAY_SIZE(stores_and_offset));
}

static void choose_columns(const struct perf_model *model, struct perf_columns *columns)
{
	static const char *const node_titles[] = { "Node", "Node{cpus %hitms %stores}",
						   "Node{cpu list}" };
	const struct perf_options *options = &model->options;
	const struct perf_widths *widths = &model->widths;
	bool peer = options->display == PERF_DISPLAY_PEER;
	bool by_code = perf_options__has_key(options, PERF_KEY_CODE);

	choose_banner_columns(model, columns);
	add_column(columns, NULL, "Node", widths->row_node, perf_cell__put_memory_nodes);
	add_column(columns, NULL, "PA cnt", 6, perf_cell__put_paddr_changes);
	if (perf_options__has_key(options, PERF_KEY_PID))
		add_column(columns, NULL, "Pid", 7, put_pid);
	if (perf_options__has_key(options, PERF_KEY_TID))
		add_column(columns, NULL, "Tid", widths->thread, put_tid);
	if (by_code)
		add_column(columns, NULL, "Code address", 18, put_code_address);
	perf_columns__add(columns, peer ? peer_cycles : hitm_cycles, ARRAY_SIZE(hitm_cycles));
	perf_columns__add(columns, totals, ARRAY_SIZE(totals));
	if (by_code)
		add_column(columns, NULL, "Symbol", widths->symbol, put_symbol);
	if (by_code || perf_options__has_key(options, PERF_KEY_DSO))
		add_column(columns, "Shared", "Object", widths->object, put_object);
	if (by_code && !options->no_source)
		add_column(columns, NULL, "Source:Line", widths->source, put_source);
	const char *node_title = node_titles[MIN(options->node_info, 2)];
	if (peer && options->node_info == 1)
		node_title = "Node{cpus %peers %stores}";
	add_column(columns, NULL, node_title, 4, put_nodes);
}

void perf_model__put_row_titles(const struct perf_model *model, struct buffer *out)
{
	struct perf_columns columns;
	choose_columns(model, &columns);
	perf_columns__put_titles(&columns, out);
}

void perf_model__put_banner(const struct perf_model *model, const struct perf_line *line,
			    struct buffer *out)
{
	static const char rule[] =
		"  ----------------------------------------------------------------------\n";
	struct perf_columns columns;
	choose_banner_columns(model, &columns);
	buffer__put(out, rule, strlen(rule));
	perf_columns__put_cells(&columns,
				(struct perf_cell){ .model = model, .line = line, .out = out });
	buffer__put(out, rule, strlen(rule));
}

void perf_model__put_row(const struct perf_model *model, const struct perf_line *line,
			 const struct perf_row *row, struct buffer *out)
{
	struct perf_columns columns;
	choose_columns(model, &columns);
	perf_columns__put_cells(
		&columns,
		(struct perf_cell){ .model = model, .line = line, .row = row, .out = out });
}
