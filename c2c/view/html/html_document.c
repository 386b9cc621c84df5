#include "c2c/view/html/html_document.h"

#include "c2c/view/html/markup.h"
#include "c2c/view/parts/phrase.h"

enum {
	HTML_ROOM = 3,
	NR_THREAD_COLOURS = 8, /* the classes t0 to t7 of page.css */
	RULER_STEP = 8,
};

static FILE *out_of(struct document *doc)
{
	return ((struct html_document *)doc)->out;
}

static void write_group(struct document *doc, const char *title)
{
	if (title)
		markup__between(out_of(doc), "<h3>", title, "</h3>\n");
	else
		fputs("<div class=gap></div>\n", out_of(doc));
}

static void write_paragraph(struct document *doc, const char *label, const char *text)
{
	FILE *out = out_of(doc);
	if (label)
		markup__between(out, "<p class=fact><b>", label, "</b> ");
	else
		fputs("<p>", out);
	markup__between(out, "<span>", text, "</span></p>\n");
}

static void write_code(struct document *doc, const char *text)
{
	markup__between(out_of(doc), "<pre tabindex=0><code>", text, "</code></pre>\n");
}

static void open_table(FILE *out, const struct table *table, const char *class)
{
	fprintf(out, "<div class=scroll tabindex=0><table class=%s><thead><tr>", class);
	for (size_t i = 0; i < table__nr_columns(table); i++) {
		const struct column *column = table__column(table, i);
		if (column)
			markup__between(out, column->numeric ? "<th class=number>" : "<th>",
					column->title, "</th>");
	}
	fputs("</tr></thead><tbody>\n", out);
}

static void close_table(FILE *out)
{
	fputs("</tbody></table></div>\n", out);
}

static const char *cell_tag(const struct column *column)
{
	if (column->numeric)
		return "<td class=number>";
	return column->wraps ? "<td class=name>" : "<td>";
}

static void write_table(struct document *doc, struct table *table)
{
	FILE *out = out_of(doc);
	open_table(out, table, "list");
	for (size_t row = 0; row < table__nr_rows(table); row++) {
		fputs("<tr>", out);
		for (size_t i = 0; i < table__nr_columns(table); i++) {
			const struct column *column = table__column(table, i);
			if (column)
				markup__between(out, cell_tag(column), table__cell(table, row, i),
						"</td>");
		}
		fputs("</tr>\n", out);
	}
	close_table(out);
}

static void write_matrix(struct document *doc, const struct matrix *matrix)
{
	FILE *out = out_of(doc);
	AUTO(table) *table = matrix__table(matrix, doc->report);
	open_table(out, table, "matrix");
	for (size_t row = 0; row < matrix->side; row++) {
		markup__between(out, "<tr><th scope=row>", table__cell(table, row, 0), "</th>");
		for (size_t column = 0; column < matrix->side; column++) {
			double value = matrix->values[row][column];
			fprintf(out, "<td class=number style=\"--heat:%.2f\">",
				value > 0 ? value / matrix->largest : 0);
			markup__between(out, "", table__cell(table, row, column + 1), "</td>");
		}
		fputs("</tr>\n", out);
	}
	close_table(out);
}

/* The bytes that one grid shows. */
struct band {
	size_t start;
	size_t end;
};

/* Leaves the tag open for more attributes. */
static void open_stretch(FILE *out, struct band band, size_t start, size_t end, const char *class)
{
	fprintf(out, "<span class=\"%s\" style=\"grid-column:%zu/%zu\"", class,
		MAX(start, band.start) - band.start + 1, MIN(end, band.end) - band.start + 1);
}

static void write_ruler(FILE *out, struct band band)
{
	fputs("<div class=label>Byte</div><div class=\"track ruler\">", out);
	for (size_t at = band.start; at < band.end; at += RULER_STEP) {
		open_stretch(out, band, at, at + RULER_STEP, "tick");
		fprintf(out, ">%zu</span>", at);
	}
	fputs("</div>\n", out);
}

static void write_piece_track(FILE *out, struct band band, const struct contended_line *line,
			      const struct byte_map *map)
{
	fputs("<div class=label>Holds</div><div class=track>", out);
	vec__for_each(piece, &line->pieces) {
		size_t end = piece->offset + piece->size;
		if (!line_piece__is_notable(piece) || piece->offset >= band.end ||
		    end <= band.start)
			continue;
		AUTO_BUFFER label = { 0 };
		phrase__piece(&label, piece);
		open_stretch(out, band, piece->offset, end, "piece");
		markup__between(out, " title=\"", buffer__text(&label), "\">");
		fprintf(out, "<i>%c</i> ", map->keys[piece->offset]);
		markup__between(out, "", buffer__text(&label), "</span>");
	}
	fputs("</div>\n", out);
}

/* A thread keeps its colour throughout the page. */
static size_t colour_of(const struct report *report, const struct byte_row *row)
{
	const struct thread_summary *thread = report__find_thread(report, row->threads.items[0]);
	return thread ? (thread - report->threads.items) % NR_THREAD_COLOURS : 0;
}

static void write_thread_track(struct document *doc, struct band band, const struct byte_row *row)
{
	FILE *out = out_of(doc);
	size_t colour = colour_of(doc->report, row);
	AUTO_BUFFER threads = { 0 };
	phrase__threads(&threads, doc->report, byte_row__threads(row));
	fprintf(out, "<div class=\"label thread t%zu\">", colour);
	markup__text(out, buffer__text(&threads));
	fprintf(out, "</div><div class=\"track bytes t%zu\">", colour);
	for (size_t at = band.start; at < band.end; at++) {
		char mark = row->marks[at];
		if (mark == MARK_UNUSED)
			fputs("<span></span>", out);
		else
			fprintf(out, "<span class=%s>%c</span>",
				mark == MARK_WRITTEN ? "written" : "read", mark);
	}
	fputs("</div>\n", out);
}

static void write_byte_map(struct document *doc, const struct contended_line *line,
			   const struct byte_map *map, size_t nr_rows)
{
	FILE *out = out_of(doc);
	for (size_t start = 0; start < map->size; start += BYTE_MAP_BAND) {
		struct band band = { start, MIN(start + BYTE_MAP_BAND, map->size) };
		fputs("<div class=scroll tabindex=0><div class=byte-map>\n", out);
		write_ruler(out, band);
		if (map->has_names)
			write_piece_track(out, band, line, map);
		for (size_t i = 0; i < nr_rows; i++)
			write_thread_track(doc, band, &map->rows.items[i]);
		fputs("</div></div>\n", out);
	}
}

struct html_document html_document__start(const struct report *report, FILE *out)
{
	static const struct document_ops ops = {
		.group = write_group,
		.paragraph = write_paragraph,
		.code = write_code,
		.table = write_table,
		.matrix = write_matrix,
		.byte_map = write_byte_map,
	};
	return (struct html_document){
		.doc = { .ops = &ops, .report = report, .room = HTML_ROOM },
		.out = out,
	};
}
