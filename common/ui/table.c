#include "common/ui/table.h"

#include "common/base/arena.h"
#include "common/base/text.h"
#include "common/base/vec.h"
#include "common/ui/csv.h"

enum {
	GUTTER = 2,
	MIN_SHORTENED_WIDTH = 10,
	SPILL_INDENT = 8,
	/* In a table of unlimited width, a wider cell would push all other rows off the screen. */
	MAX_ALIGNED_WIDTH = 60,
};

/* What becomes of a cell that is wider than its column. */
enum overflow {
	OVERFLOW_FOLD, /* it wraps, and its names may lose their template arguments */
	OVERFLOW_WRAP,
	OVERFLOW_SHORTEN,
};

/* How far a column that wraps may shrink. Each step is taken only if those before do not suffice.
 */
enum squeeze {
	SQUEEZE_TO_NAMES,
	SQUEEZE_TO_PIECES,
	SQUEEZE_FULLY, /* an identifier may then overflow, which shifts only its own line */
	NR_SQUEEZES,
};

struct column_layout {
	struct column column;
	size_t widest_cell;
	size_t widest_aligned; /* of the cells up to MAX_ALIGNED_WIDTH */
	size_t min_width[NR_SQUEEZES];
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
	enum overflow overflow;
	bool unlimited;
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
		layout->widest_cell = MAX(layout->widest_cell, width);
		if (width <= MAX_ALIGNED_WIDTH)
			layout->widest_aligned = MAX(layout->widest_aligned, width);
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

void table__shorten_cells(struct table *table)
{
	table->overflow = OVERFLOW_SHORTEN;
}

void table__keep_names_whole(struct table *table)
{
	table->overflow = OVERFLOW_WRAP;
}

static size_t title_width(const struct column_layout *layout)
{
	return wrap__width(layout->column.title, strlen(layout->column.title));
}

static void make_room(const struct table *table, struct column_layout *layout, const char *cell)
{
	AUTO_FREE char *folded = table->overflow == OVERFLOW_FOLD ? wrap__fold(cell, 0) : NULL;
	size_t *min_width = layout->min_width;
	min_width[SQUEEZE_TO_NAMES] =
		MAX(min_width[SQUEEZE_TO_NAMES], wrap__widest_name(folded ?: cell));
	min_width[SQUEEZE_TO_PIECES] =
		MAX(min_width[SQUEEZE_TO_PIECES], wrap__widest_piece(folded ?: cell));
}

static void find_min_widths(const struct table *table, size_t column)
{
	struct column_layout *layout = &table->columns.items[column];
	bool wraps = layout->column.wraps;
	size_t least = wraps ? MIN(layout->widest_cell, MIN_SHORTENED_WIDTH) : layout->widest_cell;
	bool breaks = wraps && table->overflow != OVERFLOW_SHORTEN;
	for (size_t squeeze = 0; squeeze < NR_SQUEEZES; squeeze++)
		layout->min_width[squeeze] =
			MAX(title_width(layout), breaks && squeeze != SQUEEZE_FULLY ? 0 : least);
	for (size_t row = 0; breaks && row < table__nr_rows(table); row++)
		make_room(table, layout, table__cell(table, row, column));
}

static struct column_layout *widest_that_can_shrink(const struct tier *tier, enum squeeze squeeze)
{
	struct column_layout *widest = NULL;
	vec__for_each(layout, tier)
		if (layout->width > layout->min_width[squeeze] &&
		    (!widest || layout->width > widest->width))
			widest = layout;
	return widest;
}

/* Makes each column as wide as its cells, or `limit` if they wrap. Returns the tier's width. */
static size_t widen_tier(const struct tier *tier, size_t limit)
{
	size_t total = 0;
	vec__for_each(layout, tier) {
		if (!is_shown(layout))
			continue;
		size_t wanted = layout->column.wraps ? MIN(layout->widest_cell, limit)
						     : layout->widest_cell;
		layout->width = MAX(title_width(layout), wanted);
		total += (total ? GUTTER : 0) + layout->width;
	}
	return tier->indent + total;
}

/* Returns whether it fits, with no step beyond `last`. */
static bool fit_tier(const struct tier *tier, size_t width, enum squeeze last)
{
	size_t total = widen_tier(tier, width);
	for (enum squeeze squeeze = SQUEEZE_TO_NAMES; total > width;) {
		struct column_layout *widest = widest_that_can_shrink(tier, squeeze);
		if (widest) {
			widest->width--;
			total--;
		} else if (squeeze++ == last) {
			return false;
		}
	}
	return true;
}

/* Moves the first column that spills to the lower tier, with those after it. */
static void spill(struct table *table)
{
	vec__for_each(layout, &table->columns) {
		if (!layout->column.spills)
			continue;
		table->upper.len = layout - table->columns.items;
		table->lower = (struct tier){ layout, table->columns.len - table->upper.len,
					      table->upper.indent + SPILL_INDENT };
		return;
	}
}

void table__lay_out(struct table *table, size_t indent, size_t width)
{
	table->upper = (struct tier){ table->columns.items, table->columns.len, indent };
	table->lower = (struct tier){ 0 };
	table->unlimited = width == TABLE_UNLIMITED_WIDTH;
	if (table->unlimited) {
		vec__for_each(layout, &table->columns)
			layout->width = MAX(title_width(layout), layout->widest_aligned);
		return;
	}
	if (widen_tier(&table->upper, SIZE_MAX) <= width)
		return;
	for (size_t column = 0; column < table->columns.len; column++)
		find_min_widths(table, column);
	if (fit_tier(&table->upper, width, SQUEEZE_TO_NAMES))
		return;
	spill(table);
	fit_tier(&table->upper, width, SQUEEZE_FULLY);
	fit_tier(&table->lower, width, SQUEEZE_FULLY);
}

/* The cell as it is shown in `width` columns, though not yet wrapped. The caller frees it. */
static char *fit_cell(const struct table *table, const char *cell, size_t width)
{
	if (table->unlimited || table->overflow == OVERFLOW_WRAP)
		return xstrdup(cell);
	return table->overflow == OVERFLOW_FOLD ? wrap__fold(cell, width)
						: wrap__shorten(cell, width);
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
		const char *text = rest[i];
		size_t length =
			wrap__take_line(&rest[i], table->unlimited ? SIZE_MAX : layout->width);
		size_t slack = layout->width - MIN(layout->width, wrap__width(text, length));
		more |= *rest[i] != '\0';

		spaces += layout->column.numeric ? slack : 0;
		if (length) {
			fprintf(out, "%*s%.*s", (int)spaces, "", (int)length, text);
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
	AUTO_FREE char **fitted = xcalloc(table->columns.len, sizeof(*fitted));
	for (size_t i = 0; i < table->columns.len; i++)
		rest[i] = fitted[i] = fit_cell(table, cells[i], table->columns.items[i].width);
	while (print_line(table, &table->upper, rest, out))
		continue;
	while (table->lower.len && print_line(table, &table->lower, rest + table->upper.len, out))
		continue;
	for (size_t i = 0; i < table->columns.len; i++)
		free(fitted[i]);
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
