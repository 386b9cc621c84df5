/* How the parts of a report are put in words, alike in every view. Each appends to `out`. */
#pragma once

#include "c2c/analysis/report.h"
#include "common/base/buffer.h"

/* "CPU time": what a share is a share of, as a column title and within a sentence. */
const char *phrase__metric_title(const struct report *report);
const char *phrase__metric(enum metric metric);

/* "read", "write", "update" or "atomic" */
const char *phrase__access(uint8_t flags);

/* "3 lines" */
void phrase__count(struct buffer *out, uint64_t count, const char *noun);

void phrase__thread(struct buffer *out, const struct report *report, int32_t tid);
/* "rx, tx", "4711-4774" or "w1, w2, w3 and 61 more" */
void phrase__threads(struct buffer *out, const struct report *report, struct ids tids);

/* "0-1,4" */
/* The goroutines that those threads ran, if any are known; else the threads. */
void phrase__parties(struct buffer *out, const struct report *report, struct ids tids,
		     struct ids goroutines);
void phrase__ids(struct buffer *out, struct ids ids);
/* "memory on node 1, used from nodes 0-1", or as much of that as is known. */
void phrase__nodes(struct buffer *out, struct ids memory_nodes, struct ids cpu_nodes);

/* "server.c:48" */
void phrase__position(struct buffer *out, const char *file, uint32_t line);
/* "rx_loop server.c:48" */
void phrase__frame(struct buffer *out, const struct source_frame *frame);
/* The program's own frame, and the library function that it went through. */
void phrase__code(struct buffer *out, const struct code_location *code);

/* Its path, the object's name for the whole, or "+0x40" where only the offset is known. */
void phrase__field(struct buffer *out, const struct object *object, const struct field *field);
/* The field of a use, or else its place in the line. */
void phrase__used_data(struct buffer *out, const struct use *use);
/* What a stretch of a line holds. */
void phrase__piece(struct buffer *out, const struct line_piece *piece);
