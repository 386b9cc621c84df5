/* Counts a line's accesses, and groups them into rows. */
#pragma once

#include "c2c/view/perf/model.h"

/* What the lines of one model reuse. All zeroes but `model` is a fresh one. */
struct row_builder {
	struct perf_model *model;
	struct hashmap selections; /* the counters of each data source word */
	VEC(uint64_t) cpu_marks;   /* by CPU: the last row that was seen to have it */
	uint64_t nr_rows;
};

void row_builder__exit(struct row_builder *builder);

void row_builder__count(struct row_builder *builder, const struct line *line,
			struct perf_counters *counters);

/* Fills `vaddr`, `memory` and `rows`. */
void row_builder__build(struct row_builder *builder, struct perf_line *line);

/* The counters behind -d. */
uint64_t perf_display__counters(enum perf_display display);
