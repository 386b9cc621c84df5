/*
 * Numbers and names as printf would pad them, at a fraction of its cost: perf's tables have tens
 * of thousands of cells, and millions with --show-all.
 */
#pragma once

#include "c2c/analysis/report.h"

void perf__put_text(struct buffer *out, const char *text);
/* Nothing if `count` is negative. */
void perf__put_repeated(struct buffer *out, char c, int count);

/* These align to the right of `width` columns, and take more if they must. */
void perf__put_number(struct buffer *out, int width, int64_t number);
void perf__put_address(struct buffer *out, int width, uint64_t address);
/* "12.50%" */
void perf__put_percent(struct buffer *out, int width, uint64_t part, uint64_t whole);

/* "0-1", or "N/A" for none. */
void perf__put_nodes(struct buffer *out, struct ids nodes);

/* Pads the text that was put since `start` on its left, to `width` columns. */
void perf__align_right(struct buffer *out, size_t start, int width);
