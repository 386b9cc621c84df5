#include "c2c/view/perf/columns.h"

#include <assert.h>

#include "c2c/view/perf/cells.h"

enum {
	GAP = 2
};

void perf_columns__add(struct perf_columns *columns, const struct perf_column *more, size_t count)
{
	assert(columns->len + count <= PERF_MAX_COLUMNS);
	memcpy(&columns->items[columns->len], more, count * sizeof(*more));
	columns->len += count;
}

static void put_upper_title(const struct perf_column *column, struct buffer *out)
{
	int width = column->width;
	for (int i = 1; i < column->span; i++)
		width += GAP + column[i].width;
	if (!column->ruled) {
		buffer__printf(out, "%*s", width, column->above ? column->above : "");
		return;
	}
	int dashes = width - (int)strlen(column->above) - 2;
	perf__put_repeated(out, '-', dashes - dashes / 2);
	buffer__printf(out, " %s ", column->above);
	perf__put_repeated(out, '-', dashes / 2);
}

static const char *gap_before(const struct perf_columns *columns, const struct perf_column *column)
{
	return column == columns->items ? "# " : "  ";
}

void perf_columns__put_titles(const struct perf_columns *columns, struct buffer *out)
{
	const struct perf_column *end = columns->items + columns->len, *column;
	buffer__printf(out, "#\n");
	for (column = columns->items; column < end; column += MAX(column->span, 1)) {
		buffer__printf(out, "%s", gap_before(columns, column));
		put_upper_title(column, out);
	}
	buffer__printf(out, "\n");
	for (column = columns->items; column < end; column++)
		buffer__printf(out, "%s%*s", gap_before(columns, column), column->width,
			       column->title);
	buffer__printf(out, "\n");
	for (column = columns->items; column < end; column++) {
		buffer__printf(out, "%s", gap_before(columns, column));
		perf__put_repeated(out, '.', column->width);
	}
	buffer__printf(out, "\n#\n");
}

void perf_columns__put_cells(const struct perf_columns *columns, struct perf_cell cell)
{
	for (size_t i = 0; i < columns->len; i++) {
		perf__put_repeated(cell.out, ' ', GAP);
		cell.arg = columns->items[i].arg;
		cell.width = columns->items[i].width;
		columns->items[i].put(&cell);
	}
	buffer__put(cell.out, "\n", 1);
}

void perf_cell__put_number(const struct perf_cell *cell, uint64_t number)
{
	perf__put_number(cell->out, cell->width, number);
}

void perf_cell__put_address(const struct perf_cell *cell, uint64_t address)
{
	perf__put_address(cell->out, cell->width, address);
}

void perf_cell__put_percent(const struct perf_cell *cell, uint64_t part, uint64_t whole)
{
	perf__put_percent(cell->out, cell->width, part, whole);
}

static const struct perf_memory *memory_of(const struct perf_cell *cell)
{
	return cell->row ? &cell->row->memory : &cell->line->memory;
}

void perf_cell__put_memory_nodes(const struct perf_cell *cell)
{
	size_t start = cell->out->len;
	perf__put_nodes(cell->out, memory_of(cell)->nodes);
	perf__align_right(cell->out, start, cell->width);
}

void perf_cell__put_paddr_changes(const struct perf_cell *cell)
{
	perf_cell__put_number(cell, memory_of(cell)->paddr_changes);
}
