/*
 * What a report says is written once, as paragraphs and tables, to a document. The text, the
 * browser and the HTML page each supply a document that lays those out in its own way.
 */
#pragma once

#include "c2c/analysis/tables/byte_map.h"
#include "c2c/view/parts/matrix.h"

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

/* The table of the first `limit` findings; or why there are none, and what to try. */
void document__write_findings(struct document *doc, size_t limit);

/* Which threads slow which. */
void document__write_thread_traffic(struct document *doc);

/* Node traffic, lock waits, migrations and notes, as far as the report has any. */
void document__write_appendix(struct document *doc);

/* "1. False sharing in link_stats (struct link_counters, server.c:21)". The caller frees it. */
char *document__finding_title(const struct report *report, const struct finding *finding);

/* The parts of a finding, which each view puts in its own order. */
void document__write_verdict(struct document *doc, const struct finding *finding);
/* Each object, where it was allocated, and who uses which of its fields. */
void document__write_objects(struct document *doc, const struct finding *finding);
/* The byte map and the pieces of a line that has them. */
void document__write_line(struct document *doc, const struct contended_line *line);
/* Nothing, where the table would only repeat the verdict. */
void document__write_line_list(struct document *doc, const struct finding *finding);
/* That list, and since the lines are much alike, a map of only the busiest of each verdict. */
void document__write_lines(struct document *doc, const struct finding *finding);
void document__write_conflicts(struct document *doc, const struct finding *finding);
void document__write_one_advice(struct document *doc, const struct advice *advice,
				const char *label, bool with_patch);
/* The fixes, the estimate and the caveats. */
void document__write_advice(struct document *doc, const struct finding *finding);
