/*
 * One screen of the browser as styled lines of text, of which some form entries that can be
 * selected. A page knows nothing of terminals, and is built anew whenever anything changes.
 */
#pragma once

#include "c2c/view/text/text_document.h"

enum line_style {
	STYLE_PLAIN,
	STYLE_HEADING,
	STYLE_TITLES, /* of a table */
	STYLE_BYTES,  /* a row of a byte map */
	STYLE_CODE,
	STYLE_HOT, /* the source line or instruction in question */
	STYLE_FALSE_SHARING,
	STYLE_TRUE_SHARING,
	NR_STYLES,
};

struct page_line {
	const char *text;
	enum line_style style;
	size_t thread_number; /* for STYLE_BYTES: which row of its map it is */
};

struct page_entry {
	uint64_t key; /* the same for the same thing in a later report */
	size_t first_line;
	size_t nr_lines;
};

struct page {
	/* Write through this, or to its stream, and then call page__flush(). */
	struct text_document text;
	VEC(struct page_line) lines;
	VEC(struct page_entry) entries;
	bool full_names; /* in its tables */

	struct document_ops styled_ops;
	const struct document_ops *plain_ops;
	struct arena arena;
	char *written;
	size_t nr_written;
	size_t nr_flushed;
};

struct page *page__new(const struct report *report, size_t width);
void page__free(struct page *page);

static inline struct document *page__document(struct page *page)
{
	return &page->text.doc;
}

/* Turns what was written since the last call into lines. */
void page__flush(struct page *page, enum line_style style);

/* The same, and makes those lines an entry. */
void page__flush_entry(struct page *page, enum line_style style, uint64_t key);

void page__heading(struct page *page, const char *text);

/* Fits the table to the page and writes its titles. */
void page__start_table(struct page *page, struct table *table);

const struct page_entry *page__find_entry(const struct page *page, uint64_t key);
