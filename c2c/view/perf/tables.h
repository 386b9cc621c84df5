/* The five sections of `perf c2c report`, with its titles, columns and spacing. */
#pragma once

#include <stdio.h>

#include "c2c/analysis/tables/perf_tables.h"

enum chain_style {
	CHAIN_GRAPH,
	CHAIN_FRACTAL,
	CHAIN_FLAT,
	CHAIN_FOLDED,
	CHAIN_NONE,
};

enum chain_value {
	CHAIN_VALUE_PERCENT,
	CHAIN_VALUE_COUNT,
};

/* -g: how call chains are shown, where they were recorded. */
struct chain_options {
	enum chain_style style;
	enum chain_value value;
	double min_percent; /* of the line's samples */
	unsigned limit;	    /* of chains for each row; 0 for none */
	bool callee_first;
	bool by_address; /* two calls from one function stay apart */
};

struct perf_options {
	enum perf_display display;
	enum perf_key keys[NR_PERF_KEYS];
	size_t nr_keys;
	struct chain_options chains;
	int node_info;	   /* how often -N was given; 2 at most counts */
	bool stats_only;   /* --stats */
	bool show_all;	   /* needs analysis_options.keep_all_lines */
	bool full_symbols; /* --full-symbols */
	bool no_source;	   /* --no-source */
	bool double_lines; /* --double-cl; needs analysis_options.double_lines */
	bool functions;	   /* --function: the function view in place of the last two sections */
};

/* perf's defaults. */
void perf_options__init(struct perf_options *options);

/* The values of -d, -c and -g. */
MUST_CHECK struct error *perf_options__parse_display(struct perf_options *options,
						     const char *text);
MUST_CHECK struct error *perf_options__parse_keys(struct perf_options *options, const char *text);
MUST_CHECK struct error *perf_options__parse_chains(struct perf_options *options, const char *text);

/* Refuses combinations that make no sense. Call it after the last flag. */
MUST_CHECK struct error *perf_options__check(const struct perf_options *options);

/* What to ask of perf_tables__new() for these options. */
struct perf_query perf_options__query(const struct perf_options *options);

/* `tables` are those of `report`, which has hardware samples. */
void perf_view__print(const struct report *report, const struct perf_tables *tables,
		      const struct perf_options *options, FILE *out);
