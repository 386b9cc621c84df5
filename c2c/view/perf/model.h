/* The lines and rows of perf's tables, and their text, for the printed report and the browser. */
#pragma once

#include "c2c/view/perf/counters.h"
#include "c2c/view/perf/tables.h"
#include "common/base/buffer.h"

/* Which loads a mean latency is taken over. The others are those of enum transfer. */
enum {
	CYCLES_OTHER_LOADS = TRANSFER_NONE
};

/* Where the memory of a line or a row lies. */
struct perf_memory {
	const char *nodes;	/* such as "0-1", or "N/A" */
	uint32_t paddr_changes; /* PA cnt */
};

/* What the CPUs of one node did. */
struct perf_node_use {
	int32_t node;
	struct ids cpus;
	uint64_t metric;
	uint64_t stores;
};

/* The accesses to one offset of a line that agree in the -c keys. */
struct perf_row {
	SPAN(const struct access *) accesses; /* by time */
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

/* The widths of the columns that depend on their contents. */
struct perf_widths {
	int line_node;
	int row_node;
	int thread;
	int symbol;
	int object;
	int source;
};

struct perf_model {
	const struct report *report;
	/* A copy, with the display resolved. After a change to `node_info` or `full_symbols`, call
	 * perf_model__lay_out(). */
	struct perf_options options;
	struct perf_counters all;
	struct perf_counters shared; /* over the lines with a HITM or peer access */
	uint64_t nr_shared_lines;
	uint64_t metric;
	SPAN(struct perf_line) lines; /* those that are listed, ranked */
	struct perf_widths widths;
	struct hashmap code_names;
	struct arena arena;
};

/* Borrows `report`. */
struct perf_model *perf_model__new(const struct report *report, const struct perf_options *options);
void perf_model__free(struct perf_model *model);
DEFINE_AUTO(perf_model)

/* Looks up the names of the rows' code, and sizes the columns. Needed before any text below. */
void perf_model__lay_out(struct perf_model *model);

/* Each appends whole lines of text. The titles are five lines that start with '#'. */
void perf_model__put_summary(const struct perf_model *model, struct buffer *out);
void perf_model__put_line_titles(const struct perf_model *model, struct buffer *out);
void perf_model__put_line(const struct perf_model *model, const struct perf_line *line,
			  struct buffer *out);
void perf_model__put_row_titles(const struct perf_model *model, struct buffer *out);
void perf_model__put_banner(const struct perf_model *model, const struct perf_line *line,
			    struct buffer *out);
void perf_model__put_row(const struct perf_model *model, const struct perf_line *line,
			 const struct perf_row *row, struct buffer *out);
/* The call chains of a row, or of the whole line if `row` is NULL. Nothing if there are none. */
void perf_model__put_chains(const struct perf_model *model, const struct perf_line *line,
			    const struct perf_row *row, struct buffer *out);
/* Reading functions, the functions that write what they read, and the lines. */
void perf_model__put_functions(const struct perf_model *model, struct buffer *out);

/* The Symbol, Shared Object and Source:Line cells of a row's code. */
struct perf_code {
	const char *symbol;
	const char *object;
	const char *source;
};

/* Those of a row are there once the model has been laid out. */
const struct perf_code *perf_model__find_code(const struct perf_model *model,
					      const struct perf_row *row);

const char *perf_key__name(enum perf_key key);
bool perf_options__has_key(const struct perf_options *options, enum perf_key key);
