#include "c2c/view/tui/page.h"

#include <assert.h>

enum {
	BROWSER_ROOM = 8
};

static struct page *page_of(struct document *doc)
{
	return (struct page *)doc;
}

void page__flush(struct page *page, enum line_style style)
{
	fflush(page->text.out);
	while (page->nr_flushed < page->nr_written) {
		const char *start = page->written + page->nr_flushed;
		int length = strcspn(start, "\n");
		const char *text = arena__printf(&page->arena, "%.*s", length, start);
		vec__push(&page->lines, (struct page_line){ .text = text, .style = style });
		page->nr_flushed += length + 1;
	}
}

void page__flush_entry(struct page *page, enum line_style style, uint64_t key)
{
	size_t first = page->lines.len;
	page__flush(page, style);
	vec__push(&page->entries, (struct page_entry){ key, first, page->lines.len - first });
}

void page__heading(struct page *page, const char *text)
{
	page__flush(page, STYLE_PLAIN);
	wrap__print(page->text.out, 0, page->text.width, "", text);
	page__flush(page, STYLE_HEADING);
}

void page__start_table(struct page *page, struct table *table)
{
	page__flush(page, STYLE_PLAIN);
	if (page->full_names)
		table__keep_names_whole(table);
	table__lay_out(table, 0, page->text.width);
	table__print_titles(table, page->text.out);
	page__flush(page, STYLE_TITLES);
}

const struct page_entry *page__find_entry(const struct page *page, uint64_t key)
{
	vec__for_each(entry, &page->entries)
		if (entry->key == key)
			return entry;
	return NULL;
}

/* Flushes one or more tables, each of which starts with its titles after a blank line. */
static void flush_tables(struct page *page, enum line_style row_style)
{
	size_t at = page->lines.len;
	page__flush(page, row_style);
	for (size_t row = 0; at < page->lines.len; at++) {
		struct page_line *line = &page->lines.items[at];
		if (row == 0)
			line->style = STYLE_TITLES;
		else
			line->thread_number = row - 1;
		row = *line->text ? row + 1 : 0;
	}
}

static void style_group(struct document *doc, const char *title)
{
	page__flush(page_of(doc), STYLE_PLAIN);
	page_of(doc)->plain_ops->group(doc, title);
	page__flush(page_of(doc), STYLE_HEADING);
}

static void style_code(struct document *doc, const char *text)
{
	page__flush(page_of(doc), STYLE_PLAIN);
	page_of(doc)->plain_ops->code(doc, text);
	page__flush(page_of(doc), STYLE_CODE);
}

static void style_table(struct document *doc, struct table *table)
{
	page__flush(page_of(doc), STYLE_PLAIN);
	if (page_of(doc)->full_names)
		table__keep_names_whole(table);
	page_of(doc)->plain_ops->table(doc, table);
	flush_tables(page_of(doc), STYLE_PLAIN);
}

static void style_byte_map(struct document *doc, const struct contended_line *line,
			   const struct byte_map *map, size_t nr_rows)
{
	page__flush(page_of(doc), STYLE_PLAIN);
	page_of(doc)->plain_ops->byte_map(doc, line, map, nr_rows);
	flush_tables(page_of(doc), STYLE_BYTES);
}

struct page *page__new(const struct report *report, size_t width)
{
	struct page *page = xcalloc(1, sizeof(*page));
	FILE *out = open_memstream(&page->written, &page->nr_written);
	assert(out); /* it fails only when memory runs out */
	page->text = text_document__start(report, out, width);
	page->text.doc.room = BROWSER_ROOM;

	page->plain_ops = page->text.doc.ops;
	page->styled_ops = *page->plain_ops;
	page->styled_ops.group = style_group;
	page->styled_ops.code = style_code;
	page->styled_ops.table = style_table;
	page->styled_ops.byte_map = style_byte_map;
	page->text.doc.ops = &page->styled_ops;
	return page;
}

void page__free(struct page *page)
{
	if (!page)
		return;
	fclose(page->text.out);
	free(page->written);
	vec__exit(&page->lines);
	vec__exit(&page->entries);
	arena__exit(&page->arena);
	free(page);
}
