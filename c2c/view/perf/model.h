/* The text of perf's tables, for the printed report and the browser. */
#pragma once

#include "c2c/analysis/tables/perf_namer.h"
#include "c2c/view/perf/tables.h"
#include "common/base/buffer.h"

/* The widths of the columns that depend on their contents. */
struct perf_widths {
	int line_node;
	int row_node;
	int thread;
	int symbol;
	int object;
	int source;
};

/* What the text is made from. */
struct perf_model {
	const struct report *report;
	const struct perf_tables *tables;
	struct perf_namer *namer;
	struct perf_options options; /* with the display resolved */
	struct perf_widths widths;
};

/* Borrows the report and its tables. */
struct perf_model *perf_model__new(const struct report *report, const struct perf_tables *tables,
				   const struct perf_options *options);
void perf_model__free(struct perf_model *model);
DEFINE_AUTO(perf_model)

/* Each appends whole lines of text. The titles are five lines that start with '#'. */
void perf_model__put_summary(const struct perf_model *model, struct buffer *out);
void perf_model__put_line_titles(const struct perf_model *model, struct buffer *out);
void perf_model__put_line(const struct perf_model *model, const struct perf_line *line,
			  struct buffer *out);
void perf_model__put_row_titles(const struct perf_model *model, struct buffer *out);
void perf_model__put_banner(const struct perf_model *model, const struct perf_line *line,
			    struct buffer *out);
void perf_model__put_row(const struct perf_model *model, const struct perf_line *line,
			 const struct perf_row *row, struct buffer *out);
/* The call chains of a row, or of the whole line if `row` is NULL. Nothing if there are none. */
void perf_model__put_chains(const struct perf_model *model, const struct perf_line *line,
			    const struct perf_row *row, struct buffer *out);
/* Reading functions, the functions that write what they read, and the lines. */
void perf_model__put_functions(const struct perf_model *model, struct buffer *out);

const char *perf_key__name(enum perf_key key);
bool perf_options__has_key(const struct perf_options *options, enum perf_key key);
