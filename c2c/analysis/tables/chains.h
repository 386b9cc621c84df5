/* The call chains of a row or a line of perf's tables, merged by the names of their frames. */
#pragma once

#include "c2c/analysis/tables/perf_namer.h"
#include "c2c/analysis/tables/perf_tables.h"

struct chain {
	struct frame_names frames;
	uint64_t samples;
};

/* Frames that some chains share, up to where they part or one of them ends. */
struct chain_branch {
	struct frame_names frames; /* only the root may have none */
	uint64_t samples;
	SPAN(struct chain_branch) branches; /* busiest first */
};

struct call_chains {
	VEC(struct chain) list;	       /* busiest first; empty if no callers were recorded */
	struct chain_branch root;      /* the same as a tree */
	VEC(struct chain_branch) room; /* which holds its branches */
};

/* Those of `row`, or of the whole line if it is NULL. They borrow the namer's names. */
struct call_chains *call_chains__new(struct perf_namer *namer, const struct perf_line *line,
				     const struct perf_row *row);
void call_chains__free(struct call_chains *chains);
DEFINE_AUTO(call_chains)
