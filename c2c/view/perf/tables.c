#include "c2c/view/perf/tables.h"

#include "c2c/view/perf/model.h"
#include "c2c/view/perf/sections.h"

static void flush(struct buffer *text, FILE *out)
{
	fwrite(text->bytes, 1, text->len, out);
	text->len = 0;
}

static void print_lines(const struct perf_model *model, struct buffer *text, FILE *out)
{
	perf__put_heading(text, "           Shared Data Cache Line Table");
	perf_model__put_line_titles(model, text);
	vec__for_each(line, &model->tables->lines) {
		perf_model__put_line(model, line, text);
		flush(text, out);
	}
}

static void print_pareto(const struct perf_model *model, struct buffer *text, FILE *out)
{
	perf__put_heading(text, "      Shared Cache Line Distribution Pareto");
	if (model->tables->lines.len)
		perf_model__put_row_titles(model, text);
	else
		buffer__printf(text, "#\n");
	vec__for_each(line, &model->tables->lines) {
		if (line->index)
			buffer__printf(text, "\n");
		perf_model__put_banner(model, line, text);
		vec__for_each(row, &line->rows) {
			perf_model__put_row(model, line, row, text);
			perf_model__put_chains(model, line, row, text);
		}
		flush(text, out);
	}
}

struct perf_query perf_options__query(const struct perf_options *options)
{
	struct perf_query query = { .display = options->display, .nr_keys = options->nr_keys };
	memcpy(query.keys, options->keys, sizeof(query.keys));
	if (options->stats_only)
		query.listing = PERF_LIST_NONE;
	else if (options->show_all)
		query.listing = PERF_LIST_ALL;
	return query;
}

void perf_view__print(const struct report *report, const struct perf_tables *tables,
		      const struct perf_options *options, FILE *out)
{
	AUTO(perf_model) *model = perf_model__new(report, tables, options);
	AUTO_BUFFER text = { 0 };
	perf_model__put_summary(model, &text);
	if (options->functions) {
		buffer__printf(&text, "\n");
		perf__put_heading(&text, "           Shared Data Functions Table");
		perf_model__put_functions(model, &text);
	} else if (!options->stats_only) {
		buffer__printf(&text, "\n");
		print_lines(model, &text, out);
		buffer__printf(&text, "\n");
		print_pareto(model, &text, out);
	}
	flush(&text, out);
}
