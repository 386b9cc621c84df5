/* The Shared Data Cache Line Table. */
#include "c2c/view/perf/columns.h"

static void put_index(const struct perf_cell *cell)
{
	perf_cell__put_number(cell, cell->line->index);
}

static void put_address(const struct perf_cell *cell)
{
	perf_cell__put_address(cell, cell->line->vaddr);
}

static void put_share(const struct perf_cell *cell)
{
	perf_cell__put_percent(cell, cell->line->metric, cell->model->tables->metric);
}

static void put_sum(const struct perf_cell *cell)
{
	perf_cell__put_number(cell, perf_counters__sum(&cell->line->counters, cell->arg));
}

#define SUM(text, size, counters) \
	.title = (text), .width = (size), .put = put_sum, .arg = (counters)

static const struct perf_column hitm_columns[] = {
	{ SUM("Total", 7, COUNTERS_HITM), .above = "Load Hitm", .span = 3, .ruled = true },
	{ SUM("LclHitm", 7, COUNTER(LOCAL_HITM)) },
	{ SUM("RmtHitm", 7, COUNTER(REMOTE_HITM)) },
};

static const struct perf_column peer_columns[] = {
	{ SUM("Total", 7, COUNTERS_PEER), .above = "Load Peer", .span = 3, .ruled = true },
	{ SUM("Local", 7, COUNTER(LOCAL_PEER)) },
	{ SUM("Remote", 7, COUNTER(REMOTE_PEER)) },
};

static const struct perf_column level_columns[] = {
	{ SUM("records", 7, COUNTERS_ALL_LEVELS), .above = "Total" },
	{ SUM("Loads", 7, COUNTERS_LOAD_LEVELS), .above = "Total" },
	{ SUM("Stores", 7, COUNTER(STORES)), .above = "Total" },
	{ SUM("L1Hit", 7, COUNTER(STORE_L1_HIT)), .above = "Stores", .span = 3, .ruled = true },
	{ SUM("L1Miss", 7, COUNTER(STORE_L1_MISS)) },
	{ SUM("N/A", 7, COUNTER(STORE_NO_LEVEL)) },
	{ SUM("FB", 7, COUNTER(FILL_BUFFER)), .above = "Core Load Hit", .span = 3, .ruled = true },
	{ SUM("L1", 7, COUNTER(L1)) },
	{ SUM("L2", 7, COUNTER(L2)) },
	{ SUM("LclHit", 8, COUNTER(LLC)), .above = "- LLC Load Hit --", .span = 2 },
	{ SUM("LclHitm", 7, COUNTER(LOCAL_HITM)) },
	{ SUM("RmtHit", 8, COUNTER(REMOTE_HIT)), .above = "- RMT Load Hit --", .span = 2 },
	{ SUM("RmtHitm", 7, COUNTER(REMOTE_HITM)) },
	{ SUM("Lcl", 8, COUNTER(LOCAL_DRAM)), .above = "--- Load Dram ----", .span = 2 },
	{ SUM("Rmt", 8, COUNTER(REMOTE_DRAM)) },
};

static void choose_columns(const struct perf_model *model, struct perf_columns *columns)
{
	static const char *const shares[] = { [PERF_DISPLAY_TOTAL] = "Tot",
					      [PERF_DISPLAY_LOCAL] = "Lcl",
					      [PERF_DISPLAY_REMOTE] = "Rmt",
					      [PERF_DISPLAY_PEER] = "Peer" };
	const struct perf_options *options = &model->options;
	bool peer = options->display == PERF_DISPLAY_PEER;
	const struct perf_column first_columns[] = {
		{ .title = "Index", .width = 5, .put = put_index },
		{ .above = options->double_lines ? "Double-Cacheline" : "Cacheline",
		  .span = 3,
		  .ruled = true,
		  .title = "Address",
		  .width = 18,
		  .put = put_address },
		{ .title = "Node",
		  .width = model->widths.line_node,
		  .put = perf_cell__put_memory_nodes },
		{ .title = "PA cnt", .width = 6, .put = perf_cell__put_paddr_changes },
		{ .above = shares[options->display],
		  .title = peer ? "Snoop" : "Hitm",
		  .width = 7,
		  .put = put_share },
	};
	columns->len = 0;
	perf_columns__add(columns, first_columns, ARRAY_SIZE(first_columns));
	perf_columns__add(columns, peer ? peer_columns : hitm_columns, ARRAY_SIZE(hitm_columns));
	perf_columns__add(columns, level_columns, ARRAY_SIZE(level_columns));
}

void perf_model__put_line_titles(const struct perf_model *model, struct buffer *out)
{
	struct perf_columns columns;
	choose_columns(model, &columns);
	perf_columns__put_titles(&columns, out);
}

void perf_model__put_line(const struct perf_model *model, const struct perf_line *line,
			  struct buffer *out)
{
	struct perf_columns columns;
	choose_columns(model, &columns);
	perf_columns__put_cells(&columns,
				(struct perf_cell){ .model = model, .line = line, .out = out });
}
