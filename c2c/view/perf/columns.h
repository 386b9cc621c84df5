/*
 * perf's columns have fixed widths, two lines of titles and groups that span several of them, and
 * scripts rely on all of that. So they are not the tables of common/ui, which fit their contents.
 */
#pragma once

#include "c2c/view/perf/model.h"

enum {
	PERF_MAX_COLUMNS = 32
};

struct perf_cell {
	const struct perf_model *model;
	const struct perf_line *line;
	const struct perf_row *row; /* NULL in the table of lines */
	uint64_t arg;
	int width;
	struct buffer *out;
};

struct perf_column {
	const char *above; /* the upper title; that of a group stands with its first column */
	const char *title;
	int span;   /* how many columns the upper title covers, if more than one */
	bool ruled; /* the upper title is centred between dashes */
	int width;
	void (*put)(const struct perf_cell *cell);
	uint64_t arg;
};

struct perf_columns {
	struct perf_column items[PERF_MAX_COLUMNS];
	size_t len;
};

void perf_columns__add(struct perf_columns *columns, const struct perf_column *more, size_t count);

void perf_columns__put_titles(const struct perf_columns *columns, struct buffer *out);
void perf_columns__put_cells(const struct perf_columns *columns, struct perf_cell cell);

void perf_cell__put_number(const struct perf_cell *cell, uint64_t number);
void perf_cell__put_address(const struct perf_cell *cell, uint64_t address);
void perf_cell__put_percent(const struct perf_cell *cell, uint64_t part, uint64_t whole);

/* The Node and PA cnt of the row, or else of the line. */
void perf_cell__put_memory_nodes(const struct perf_cell *cell);
void perf_cell__put_paddr_changes(const struct perf_cell *cell);
