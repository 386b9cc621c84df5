/*
 * Tables whose columns are described once, and shown in any format:
 *
 *	static void format_name(const struct cell *cell)
 *	{
 *		const struct thread *thread = cell->row;
 *		cell__printf(cell, "%s", thread->name);
 *	}
 *
 *	static const struct column columns[] = {
 *		{ .title = "Thread", .format = format_name, .wraps = true },
 *	};
 *
 *	AUTO(table) *table = table__new(columns, ARRAY_SIZE(columns), NULL);
 *	table__add_row(table, thread);
 *	table__print(table, stdout, 0, PAGE_WIDTH);
 */
#pragma once

#include <limits.h>
#include <stdbool.h>

#include "common/base/buffer.h"
#include "common/base/cleanup.h"
#include "common/ui/wrap.h"

/* What a column's `format` works from, and writes to. */
struct cell {
	const void *row;
	const void *ctx; /* the table's */
	size_t arg;	 /* the column's */
	size_t row_index;
	struct buffer *text;
};

#define cell__printf(cell, ...) buffer__printf((cell)->text, __VA_ARGS__)

struct column {
	const char *title;
	void (*format)(const struct cell *cell);
	size_t arg;    /* lets one function serve several columns */
	bool numeric;  /* aligned to the right */
	bool wraps;    /* takes several lines when the table is too wide */
	bool optional; /* left out when all its cells are empty */
	bool spills;   /* goes below, with those after it, rather than break a name */
};

struct table;

/* Copies the columns and their titles. */
struct table *table__new(const struct column *columns, size_t nr_columns, const void *ctx);
void table__free(struct table *table);
DEFINE_AUTO(table)

/* Formats the row's cells at once, so `row` need not outlive the call. */
void table__add_row(struct table *table, const void *row);

size_t table__nr_rows(const struct table *table);
size_t table__nr_columns(const struct table *table);
/* NULL for an optional column that is left out. */
const struct column *table__column(const struct table *table, size_t column);
const char *table__cell(const struct table *table, size_t row, size_t column);

/* Each row stays whole on one line. A very wide cell shifts the rest of only its own row. */
#define TABLE_UNLIMITED_WIDTH INT_MAX

/*
 * Aligned, in `width` columns including the indent if the columns that wrap allow it. A name that
 * is wider than its column has its template arguments folded, and breaks only if it still is.
 */
void table__print(struct table *table, FILE *out, size_t indent, size_t width);

/* From now on, a cell that would wrap is shortened to one line. */
void table__shorten_cells(struct table *table);
/* From now on, names keep their template arguments, however many lines they take. */
void table__keep_names_whole(struct table *table);

/* The three steps of table__print(), for showing rows one by one. */
void table__lay_out(struct table *table, size_t indent, size_t width);
void table__print_titles(const struct table *table, FILE *out);
void table__print_row(const struct table *table, size_t row, FILE *out);

/* Every column, optional or not, with titles first. Cells are written as in csv.h. */
void table__print_separated(const struct table *table, FILE *out, const char *separator);
