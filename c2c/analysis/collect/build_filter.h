/* Passes on a recording as it would have been without its build phase. */
#pragma once

#include "c2c/analysis/collect/build_phase.h"

enum {
	NR_LEDGER_TOTALS = 3
};

struct ledger_total {
	uint64_t latest;
	uint64_t kept; /* the part of it in the stretches that were passed on */
};

/* Set the first two fields, and leave the rest zero. */
struct build_filter {
	const struct build_phase *phase;
	struct record_sink next;

	uint64_t nr_kept; /* samples, since the last stretch */
	uint64_t nr_dropped;
	bool dropped_stretch; /* the last one */
	struct ledger_total totals[NR_LEDGER_TOTALS];
};

struct record_sink build_filter__sink(struct build_filter *filter);
