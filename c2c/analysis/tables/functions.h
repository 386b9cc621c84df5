/*
 * The table of --function: each function that loads from the listed lines, the functions that
 * store to those lines, and the lines.
 */
#pragma once

#include "c2c/analysis/tables/perf_namer.h"
#include "c2c/analysis/tables/perf_tables.h"

struct written_line {
	const struct perf_line *line;
	uint64_t stores;
};

struct writing_function {
	const char *name;
	uint64_t stores;
	SPAN(struct written_line) lines; /* most stores first */
};

struct reading_function {
	const char *name;
	uint64_t cycles;
	SPAN(struct writing_function) writers; /* most stores first */
};

struct function_table {
	SPAN(struct reading_function) readers; /* most cycles first */
	uint64_t cycles;		       /* of all their loads */
	struct strpool names;
	struct arena arena;
};

/* Borrows the lines of `tables`. */
struct function_table *function_table__new(const struct perf_tables *tables,
					   struct perf_namer *namer);
void function_table__free(struct function_table *table);
DEFINE_AUTO(function_table)
