#include "c2c/view/parts/matrix.h"

#include "c2c/view/parts/phrase.h"
#include "common/ui/format.h"

static void format_label(const struct cell *cell)
{
	cell__printf(cell, "%s", (const char *)cell->row);
}

static void format_value(const struct cell *cell)
{
	const struct matrix *matrix = cell->ctx;
	double value = matrix->values[cell->row_index][cell->arg];
	struct formatted number =
		matrix->of_threads ? format__percent(value) : format__count((uint64_t)value);
	cell__printf(cell, "%s", value > 0 ? number.text : "-");
}

static const char *label_of(struct arena *arena, const struct matrix *matrix,
			    const struct report *report, int32_t id)
{
	if (!matrix->of_threads)
		return arena__printf(arena, "Node %d", id);
	AUTO_BUFFER label = { 0 };
	phrase__thread(&label, report, id);
	return arena__strdup(arena, buffer__text(&label));
}

struct table *matrix__table(const struct matrix *matrix, const struct report *report)
{
	CLEANUP(arena__exit) struct arena labels = { 0 };
	struct column columns[MATRIX_MAX_SIDE + 1] = {
		{ .title = matrix->of_threads ? "Writer" : "CPUs of", .format = format_label },
	};
	for (size_t i = 0; i < matrix->side; i++)
		columns[i + 1] = (struct column){
			.title = label_of(&labels, matrix, report, matrix->ids[i]),
			.format = format_value,
			.arg = i,
			.numeric = true,
		};
	struct table *table = table__new(columns, matrix->side + 1, matrix);
	for (size_t i = 0; i < matrix->side; i++)
		table__add_row(table, columns[i + 1].title);
	return table;
}
