#include "c2c/view/tui/perf_screens.h"

static uint64_t line_key(const struct perf_line *line)
{
	return hash__pair(line->line->key.backing, line->line->key.offset);
}

static uint64_t row_key(const struct perf_line *line, const struct perf_row *row)
{
	return hash__pair(line_key(line), row - line->rows.items);
}

/* Moves the text to the page. */
static void put(struct page *page, struct buffer *text)
{
	fputs(buffer__text(text), page->text.out);
	text->len = 0;
}

void perf_screen__write_lines(struct page *page, const struct perf_model *model,
			      const struct screen_options *options)
{
	AUTO_BUFFER text = { 0 };
	page__heading(page, "Shared Data Cache Line Table, as in perf c2c");
	perf_model__put_line_titles(model, &text);
	put(page, &text);
	page__flush(page, STYLE_HEADING);
	vec__for_each(line, &model->tables->lines) {
		text.len = 0;
		perf_model__put_line(model, line, &text);
		if (!strcasestr(buffer__text(&text), options->filter))
			continue;
		if (hashmap__find(&options->unfolded, line_key(line), 0))
			perf_model__put_chains(model, line, NULL, &text);
		put(page, &text);
		page__flush_entry(page, STYLE_PLAIN, line_key(line));
	}
}

void perf_screen__write_offsets(struct page *page, const struct perf_model *model,
				const struct screen_options *options, const struct perf_line *line)
{
	AUTO_BUFFER text = { 0 };
	perf_model__put_row_titles(model, &text);
	perf_model__put_banner(model, line, &text);
	put(page, &text);
	page__flush(page, STYLE_HEADING);
	vec__for_each(row, &line->rows) {
		perf_model__put_row(model, line, row, &text);
		if (hashmap__find(&options->unfolded, row_key(line, row), 0))
			perf_model__put_chains(model, line, row, &text);
		put(page, &text);
		page__flush_entry(page, STYLE_PLAIN, row_key(line, row));
	}
}

const struct perf_line *perf_screen__find_line(const struct perf_model *model, uint64_t key)
{
	vec__for_each(line, &model->tables->lines)
		if (line_key(line) == key)
			return line;
	return NULL;
}

const struct site *perf_screen__find_site(const struct perf_model *model, uint64_t key)
{
	vec__for_each(line, &model->tables->lines)
		vec__for_each(row, &line->rows)
			if (row_key(line, row) == key)
				return row->site;
	return NULL;
}
