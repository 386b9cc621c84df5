#include "c2c/view/perf/model.h"

#include "c2c/view/perf/cells.h"

enum {
	NODE_WIDTH = 4,
	TID_WIDTH = 8, /* the number and a colon, before the thread's name */
	MIN_SYMBOL_WIDTH = 6,
	MIN_SOURCE_WIDTH = 12,
	UNRESOLVED_OBJECT_WIDTH = 16,
	CUT_WIDTH = 30,
};

static void widen(int *width, size_t length)
{
	*width = MAX(*width, (int)length);
}

static void fit_nodes(int *width, const struct perf_memory *memory, struct buffer *scratch)
{
	scratch->len = 0;
	perf__put_nodes(scratch, memory->nodes);
	widen(width, scratch->len);
}

static void fit_names(struct perf_model *model, const struct perf_row *row)
{
	struct perf_widths *widths = &model->widths;
	const struct perf_code *code = perf_namer__code(model->namer, row->site);
	widen(&widths->thread, TID_WIDTH + strlen(row->thread->name));
	widen(&widths->symbol, strlen(code->symbol));
	widen(&widths->object, strlen(code->object));
	widen(&widths->source, strlen(code->source));
	if (!code->has_symbol)
		widen(&widths->object, UNRESOLVED_OBJECT_WIDTH);
}

static void fit_columns(struct perf_model *model)
{
	struct perf_widths *widths = &model->widths;
	*widths = (struct perf_widths){ .line_node = NODE_WIDTH,
					.row_node = NODE_WIDTH,
					.thread = TID_WIDTH,
					.symbol = MIN_SYMBOL_WIDTH,
					.source = MIN_SOURCE_WIDTH };
	AUTO_BUFFER scratch = { 0 };
	vec__for_each(line, &model->tables->lines) {
		fit_nodes(&widths->line_node, &line->memory, &scratch);
		vec__for_each(row, &line->rows) {
			fit_nodes(&widths->row_node, &row->memory, &scratch);
			fit_names(model, row);
		}
	}
	if (!model->options.full_symbols) {
		widths->symbol = MIN(widths->symbol, CUT_WIDTH);
		widths->source = MIN(widths->source, CUT_WIDTH);
	}
}

struct perf_model *perf_model__new(const struct report *report, const struct perf_tables *tables,
				   const struct perf_options *options)
{
	const struct perf_naming naming = {
		.with_source = !options->no_source && !options->functions &&
			       perf_options__has_key(options, PERF_KEY_CODE),
		.callee_first = options->chains.callee_first,
		.by_address = options->chains.by_address,
	};
	struct perf_model *model = xcalloc(1, sizeof(*model));
	model->report = report;
	model->tables = tables;
	model->namer = perf_namer__new(report, &naming);
	model->options = *options;
	model->options.display = tables->query.display;
	fit_columns(model);
	return model;
}

void perf_model__free(struct perf_model *model)
{
	if (!model)
		return;
	perf_namer__free(model->namer);
	free(model);
}
