/*
 * The figures of `perf c2c report`: counts over all samples, the lines that it lists, and their
 * rows. They hold no names of code, which perf_namer.h adds for what is shown.
 */
#pragma once

#include "c2c/analysis/report.h"
#include "c2c/analysis/tables/counters.h"

/* -d: what lines are ranked by. */
enum perf_display {
	PERF_DISPLAY_DEFAULT, /* peer for an arm64 recording, else total */
	PERF_DISPLAY_TOTAL,
	PERF_DISPLAY_LOCAL,
	PERF_DISPLAY_REMOTE,
	PERF_DISPLAY_PEER,
};

/* -c: what separates the rows of a line, after the offset. */
enum perf_key {
	PERF_KEY_PID,
	PERF_KEY_TID,
	PERF_KEY_CODE,
	PERF_KEY_DSO,
	NR_PERF_KEYS,
};

enum perf_listing {
	PERF_LIST_NOTABLE, /* the lines with at least 0.1% of the transfers */
	PERF_LIST_ALL,
	PERF_LIST_NONE,
};

/* Which lines and rows the tables have. */
struct perf_query {
	enum perf_display display;
	enum perf_key keys[NR_PERF_KEYS];
	size_t nr_keys;
	enum perf_listing listing;
};

/* Which loads a mean latency is taken over. The others are those of enum transfer. */
enum {
	CYCLES_OTHER_LOADS = TRANSFER_NONE
};

/* Where the memory of a line or a row lies. */
struct perf_memory {
	struct ids nodes;
	uint32_t paddr_changes; /* PA cnt */
};

/* What the CPUs of one node did. */
struct perf_node_use {
	int32_t node;
	struct ids cpus;
	uint64_t metric;
	uint64_t stores;
};

/* The samples at one offset of a line that agree in the -c keys. */
struct perf_row {
	SPAN(const struct access *) samples; /* by time */
	const struct site *site;	     /* of the first */
	const struct thread *thread;	     /* of the first */
	bool has_callers;		     /* for any of them */
	uint32_t offset;
	uint64_t metric; /* HITM or peer loads, as -d selects */
	uint32_t transfers[NR_TRANSFERS];
	uint32_t store_l1_hits;
	uint32_t store_l1_misses;
	uint32_t store_no_level;
	uint32_t stores;
	uint32_t records; /* the loads and stores that have a level */
	uint32_t mean_cycles[NR_TRANSFERS];
	uint64_t load_cycles; /* their sum */
	uint32_t nr_cpus;
	struct perf_memory memory;
	SPAN(struct perf_node_use) nodes;
};

struct perf_line {
	const struct line *line;
	size_t index;
	uint64_t vaddr;
	uint64_t metric;
	struct perf_counters counters;
	struct perf_memory memory;
	SPAN(struct perf_row) rows; /* those with a store or a metric, by offset */
};

struct perf_tables {
	struct perf_query query; /* with the display resolved */
	struct perf_counters all;
	struct perf_counters shared; /* over the lines with a HITM or peer access */
	uint64_t nr_shared_lines;
	uint64_t metric;
	VEC(struct perf_line) lines; /* those that are listed, ranked */
	struct arena arena;
};

/*
 * Borrows the report's lines, and counts them on all CPUs. It resolves nothing.
 */
struct perf_tables *perf_tables__new(const struct report *report, const struct perf_query *query);
void perf_tables__free(struct perf_tables *tables);
DEFINE_AUTO(perf_tables)
