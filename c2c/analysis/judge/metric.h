/* How the judge treats the costs of each metric. */
#pragma once

#include "c2c/analysis/access.h"

/* What most of a line's cost rests on. */
enum basis {
	BASIS_TRANSFERS,    /* hardware saw the line move */
	BASIS_STORE_MISSES, /* it saw contested stores miss */
	BASIS_STORES,	    /* it saw contested stores, but not whether they missed */
	BASIS_PROBES,	    /* probes saw the line move */
	BASIS_COINCIDENCE,  /* ticks or watchpoints caught two threads on it at once */
	NR_BASES,
};

struct metric_rules {
	/*
	 * A tick has a cost on any line, so probes and coincidence must show that the line moves.
	 * Its shares are of the threads that use the line, and small ones are added up. Hardware
	 * samples that have a cost are their own evidence, however few they are.
	 */
	bool from_ticks;
	double min_share; /* of a finding */
};

const struct metric_rules *scale__rules(const struct scale *scale);
