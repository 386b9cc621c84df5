/* Counts a line's samples, and groups them into rows. */
#pragma once

#include "c2c/analysis/tables/perf_tables.h"

/* The working memory that the lines of one table reuse. */
struct row_builder;

/* Borrows its arguments. The rows are allocated in `arena`. */
struct row_builder *row_builder__new(const struct perf_query *query, const struct env *env,
				     struct arena *arena);
void row_builder__free(struct row_builder *builder);
DEFINE_AUTO(row_builder)

void row_builder__count(struct row_builder *builder, const struct line *line,
			struct perf_counters *counters);

/* Fills `vaddr`, `memory` and `rows`. */
void row_builder__build(struct row_builder *builder, struct perf_line *line);

/* The counters behind -d. */
uint64_t perf_display__counters(enum perf_display display);

/* A watchpoint hit, or the far half of an access that crosses lines, is no hardware sample. */
static inline bool access__is_hardware_sample(const struct access *access)
{
	return access->data_src != 0;
}
