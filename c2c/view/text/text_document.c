#include "c2c/view/text/text_document.h"

#include "c2c/view/parts/phrase.h"

enum {
	CODE_INDENT = 4,
	RULER_STEP = 8,
};

static struct text_document *text_of(struct document *doc)
{
	return (struct text_document *)doc;
}

static void print_paragraph(struct document *doc, const char *label, const char *words)
{
	struct text_document *text = text_of(doc);
	AUTO_FREE char *prefix = xasprintf("%s%s", label ? label : "", label ? ": " : "");
	wrap__print(text->out, text->indent, text->width, prefix, words);
}

static void print_group(struct document *doc, const char *title)
{
	struct text_document *text = text_of(doc);
	fputc('\n', text->out);
	text->after_table = false;
	if (title)
		document__say(doc, NULL, "%s:", title);
}

/* Never wrapped, so that it can be pasted. */
static void print_code(struct document *doc, const char *code)
{
	struct text_document *text = text_of(doc);
	while (*code) {
		int length = strcspn(code, "\n");
		int indent = length ? text->indent + CODE_INDENT : 0;
		fprintf(text->out, "%*s%.*s\n", indent, "", length, code);
		code += length + (code[length] == '\n');
	}
}

static void print_table(struct document *doc, struct table *table)
{
	struct text_document *text = text_of(doc);
	if (text->after_table)
		fputc('\n', text->out);
	table__print(table, text->out, text->indent, text->width);
	text->after_table = true;
}

static void print_matrix(struct document *doc, const struct matrix *matrix)
{
	AUTO(table) *table = matrix__table(matrix, doc->report);
	print_table(doc, table);
}

struct band_row {
	const char *marks;
	int length;
	const struct byte_row *row; /* NULL for the keys */
};

static void format_marks(const struct cell *cell)
{
	const struct band_row *band = cell->row;
	cell__printf(cell, "%.*s", band->length, band->marks);
}

static void format_threads(const struct cell *cell)
{
	const struct band_row *band = cell->row;
	if (band->row)
		phrase__threads(cell->text, cell->ctx, byte_row__threads(band->row));
	else
		cell__printf(cell, "(key)");
}

static bool is_blank(const char *marks, size_t length)
{
	return !memchr(marks, MARK_WRITTEN, length) && !memchr(marks, MARK_READ, length);
}

static void print_band(struct document *doc, const struct byte_map *map, size_t nr_rows,
		       size_t start)
{
	int length = MIN(BYTE_MAP_BAND, map->size - start);
	AUTO_BUFFER ruler = { 0 };
	for (int at = 0; at < length; at += RULER_STEP)
		buffer__printf(&ruler, "%-*zu", RULER_STEP, start + at);
	const struct column columns[] = {
		{ .title = buffer__text(&ruler), .format = format_marks },
		{ .title = "Threads", .format = format_threads, .wraps = true },
	};
	AUTO(table) *table = table__new(columns, ARRAY_SIZE(columns), doc->report);
	for (size_t i = 0; i < nr_rows; i++) {
		const struct byte_row *row = &map->rows.items[i];
		if (!is_blank(row->marks + start, length))
			table__add_row(table,
				       &(struct band_row){ row->marks + start, length, row });
	}
	if (!table__nr_rows(table))
		return;
	if (map->has_names)
		table__add_row(table, &(struct band_row){ map->keys + start, length, NULL });
	print_table(doc, table);
}

static void print_byte_map(struct document *doc, const struct contended_line *line UNUSED,
			   const struct byte_map *map, size_t nr_rows)
{
	for (size_t start = 0; start < map->size; start += BYTE_MAP_BAND)
		print_band(doc, map, nr_rows, start);
}

struct text_document text_document__start(const struct report *report, FILE *out, size_t width)
{
	static const struct document_ops ops = {
		.group = print_group,
		.paragraph = print_paragraph,
		.code = print_code,
		.table = print_table,
		.matrix = print_matrix,
		.byte_map = print_byte_map,
	};
	return (struct text_document){
		.doc = { .ops = &ops, .report = report, .room = 1 },
		.out = out,
		.width = width,
	};
}
