#include "common/ui/table.h"

#include "common/base/arena.h"
#include "common/base/text.h"
#include "common/base/vec.h"
#include "common/ui/csv.h"

enum {
	GUTTER = 2,
	MIN_SHORTENED_WIDTH = 10,
	SPILL_INDENT = 8,
};

struct column_layout {
	struct column column;
	size_t widest_cell;
	size_t min_width;
	size_t width;
};

/* Columns that stand side by side. */
struct tier {
	struct column_layout *items;
	size_t len;
	size_t indent;
};

struct table {
	const void *ctx;
	SPAN(struct column_layout) columns;
	VEC(const char *) cells; /* row after row, starting with the titles */
	struct arena arena;
	struct tier upper;
	struct tier lower; /* the columns that spill, if any */
	bool shortens;
};

struct table *table__new(const struct column *columns, size_t nr_columns, const void *ctx)
{
	struct table *table = xcalloc(1, sizeof(*table));
	table->ctx = ctx;
	table->columns.items = arena__new(&table->arena, struct column_layout, nr_columns);
	table->columns.len = nr_columns;
	for (size_t i = 0; i < nr_columns; i++) {
		table->columns.items[i].column = columns[i];
		const char *title = arena__strdup(&table->arena, columns[i].title);
		table->columns.items[i].column.title = title;
		vec__push(&table->cells, title);
	}
	return table;
}

void table__free(struct table *table)
{
	if (!table)
		return;
	vec__exit(&table->cells);
	arena__exit(&table->arena);
	free(table);
}

void table__add_row(struct table *table, const void *row)
{
	AUTO_BUFFER buffer = { 0 };
	struct cell cell = {
		.row = row,
		.ctx = table->ctx,
		.row_index = table__nr_rows(table),
		.text = &buffer,
	};
	vec__for_each(layout, &table->columns) {
		buffer.len = 0;
		cell.arg = layout->column.arg;
		layout->column.format(&cell);

		char *text = arena__strdup(&table->arena, buffer__text(&buffer));
		text__sanitize(text);
		vec__push(&table->cells, text);

		size_t width = wrap__width(text, strlen(text));
		size_t min_width = layout->column.wraps ? wrap__min_width(text) : width;
		layout->widest_cell = MAX(layout->widest_cell, width);
		layout->min_width = MAX(layout->min_width, min_width);
	}
}

size_t table__nr_rows(const struct table *table)
{
	return table->cells.len / table->columns.len - 1;
}

size_t table__nr_columns(const struct table *table)
{
	return table->columns.len;
}

static bool is_shown(const struct column_layout *layout)
{
	return layout->widest_cell || !layout->column.optional;
}

const struct column *table__column(const struct table *table, size_t column)
{
	const struct column_layout *layout = &table->columns.items[column];
	return is_shown(layout) ? &layout->column : NULL;
}

static const char **row_cells(const struct table *table, size_t row)
{
	return &table->cells.items[(row + 1) * table->columns.len];
}

const char *table__cell(const struct table *table, size_t row, size_t column)
{
	return row_cells(table, row)[column];
}

static struct column_layout *widest_that_can_shrink(const struct tier *tier)
{
	struct column_layout *widest = NULL;
	vec__for_each(layout, tier)
		if (layout->width > layout->min_width && (!widest || layout->width > widest->width))
			widest = layout;
	return widest;
}

void table__shorten_cells(struct table *table)
{
	table->shortens = true;
	vec__for_each(layout, &table->columns)
		if (layout->column.wraps)
			layout->min_width = MIN(layout->widest_cell, MIN_SHORTENED_WIDTH);
}

/* Returns whether it fits. */
static bool fit_tier(const struct tier *tier, size_t width)
{
	size_t total = tier->indent;
	vec__for_each(layout, tier) {
		if (!is_shown(layout))
			continue;
		const char *title = layout->column.title;
		layout->min_width = MAX(layout->min_width, wrap__width(title, strlen(title)));
		layout->width = MAX(layout->min_width, MIN(layout->widest_cell, width));
		total += layout->width + GUTTER;
	}
	for (; total > width + GUTTER; total--) {
		struct column_layout *widest = widest_that_can_shrink(tier);
		if (!widest)
			return false;
		widest->width--;
	}
	return true;
}

void table__lay_out(struct table *table, size_t indent, size_t width)
{
	table->upper = (struct tier){ table->columns.items, table->columns.len, indent };
	table->lower = (struct tier){ 0 };
	if (fit_tier(&table->upper, width))
		return;
	vec__for_each(layout, &table->columns) {
		if (!layout->column.spills)
			continue;
		table->upper.len = layout - table->columns.items;
		table->lower = (struct tier){ layout, table->columns.len - table->upper.len,
					      indent + SPILL_INDENT };
		fit_tier(&table->upper, width);
		fit_tier(&table->lower, width);
		return;
	}
}

/* Takes what goes on this line from the `*rest` of a cell. The caller frees it. */
static char *take_line(const struct table *table, const char **rest, size_t width)
{
	const char *text = *rest;
	if (!table->shortens)
		return xstrndup(text, wrap__take_line(rest, width));
	*rest = "";
	return wrap__shorten(text, width);
}

/* Prints the next line of each cell, moving `rest` on. Returns whether any text remains. */
static bool print_line(const struct table *table, const struct tier *tier, const char **rest,
		       FILE *out)
{
	bool more = false;
	/* Spaces are printed only once text follows them, so that no line ends in any. */
	size_t spaces = tier->indent;
	for (size_t i = 0; i < tier->len; i++) {
		const struct column_layout *layout = &tier->items[i];
		if (!is_shown(layout))
			continue;
		AUTO_FREE char *text = take_line(table, &rest[i], layout->width);
		size_t length = strlen(text);
		size_t slack = layout->width - MIN(layout->width, wrap__width(text, length));
		more |= *rest[i] != '\0';

		spaces += layout->column.numeric ? slack : 0;
		if (length) {
			fprintf(out, "%*s%s", (int)spaces, "", text);
			spaces = 0;
		}
		spaces += (layout->column.numeric ? 0 : slack) + GUTTER;
	}
	fputc('\n', out);
	return more;
}

static void print_cells(const struct table *table, const char **cells, FILE *out)
{
	AUTO_FREE const char **rest = xcalloc(table->columns.len, sizeof(*rest));
	memcpy(rest, cells, table->columns.len * sizeof(*rest));
	while (print_line(table, &table->upper, rest, out))
		continue;
	while (table->lower.len && print_line(table, &table->lower, rest + table->upper.len, out))
		continue;
}

void table__print_titles(const struct table *table, FILE *out)
{
	print_cells(table, table->cells.items, out);
}

void table__print_row(const struct table *table, size_t row, FILE *out)
{
	print_cells(table, row_cells(table, row), out);
}

void table__print(struct table *table, FILE *out, size_t indent, size_t width)
{
	table__lay_out(table, indent, width);
	table__print_titles(table, out);
	for (size_t row = 0; row < table__nr_rows(table); row++)
		table__print_row(table, row, out);
}

void table__print_separated(const struct table *table, FILE *out, const char *separator)
{
	for (size_t i = 0; i < table->cells.len; i++) {
		csv__print_field(table->cells.items[i], separator, out);
		fputs((i + 1) % table->columns.len ? separator : "\n", out);
	}
}
