/*
 * What a report says is written once, as paragraphs and tables, to a document. The text, the
 * browser and the HTML page each supply a document that lays those out in its own way.
 */
#pragma once

#include "c2c/view/byte_map.h"
#include "c2c/view/matrix.h"

struct document;

struct document_ops {
	/* Starts a group of paragraphs and tables that belong together. `title` may be NULL. */
	void (*group)(struct document *doc, const char *title);
	/* `label` may be NULL. A newline in `text` starts a new line. */
	void (*paragraph)(struct document *doc, const char *label, const char *text);
	/* Source text, whose lines are kept as they are. */
	void (*code)(struct document *doc, const char *text);
	void (*table)(struct document *doc, struct table *table);
	void (*matrix)(struct document *doc, const struct matrix *matrix);
	/* Draws the first `nr_rows` rows of the line's map. */
	void (*byte_map)(struct document *doc, const struct contended_line *line,
			 const struct byte_map *map, size_t nr_rows);
};

struct document {
	const struct document_ops *ops;
	const struct report *report;
	/* Multiplies the length at which lists are cut: 1 for text, more where one can scroll. */
	size_t room;
};

/* How many of `count` items to show, where plain text would show at most `limit`. */
static inline size_t document__fit(const struct document *doc, size_t count, size_t limit)
{
	return MIN(count, limit * doc->room);
}

void document__say(struct document *doc, const char *label, const char *format, ...)
	PRINTF_LIKE(3, 4);

/* "3 more lines are left out", if `count` is not 0. */
void document__say_left_out(struct document *doc, size_t count, const char *noun);

/* "./server: 2 threads on 2 CPUs, 1 NUMA node, 1.2 s". The caller frees it. */
char *document__title(const struct report *report);

/* How the samples were taken, and what was lost. */
void document__write_sampling(struct document *doc);

/* Why there are no findings, and what to try. */
void document__write_silence(struct document *doc);

/* Node traffic, lock waits, migrations and notes, as far as the report has any. */
void document__write_appendix(struct document *doc);

/* "1. False sharing in link_stats (struct link_counters, server.c:21)". The caller frees it. */
char *document__finding_title(const struct report *report, const struct finding *finding);

/* Everything about a finding but its title and its advice. */
void document__write_finding(struct document *doc, const struct finding *finding);

/* The estimate, the advice and the caveats. */
void document__write_advice(struct document *doc, const struct finding *finding);

/* The byte map and the pieces of a line that has them. */
void document__write_line(struct document *doc, const struct contended_line *line);
