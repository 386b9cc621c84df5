/*
 * Times two variants of the program in pairs. The latency between cores can change severalfold from
 * one minute to the next, so only the ratio within a pair counts, and the order within it
 * alternates.
 */
#pragma once

#include "c2c/fix/job.h"
#include "c2c/fix/result.h"

/* The time that is left for running the command, shared by all that does so. */
struct budget {
	int64_t left_ns;
	uint64_t run_ns; /* of the original */
};

/* The budget starts once a first run has shown how long one takes. */
struct budget budget__start(const struct fix_options *options, uint64_t run_ns);

/* Whether it has room for that many comparisons of the fewest pairs. */
bool budget__allows(const struct budget *budget, size_t nr_comparisons);

/* How long a run may take before it counts as hung; 0 before the budget has started. */
uint64_t budget__timeout_ns(const struct budget *budget);

struct variant {
	const struct job *job;
	const char *folder; /* whose name does not count in its output; or NULL */
};

enum precision {
	PRECISION_DIRECTION, /* until it is clear whether there is a gain */
	PRECISION_FIGURE,    /* until the interval is narrow */
};

struct comparison {
	const struct fix_options *options;
	struct budget *budget;
	int status; /* that every run must end with */
	enum precision precision;
	struct variant before;
	struct variant after;
};

MUST_CHECK struct error *comparison__run(const struct comparison *comparison, struct arena *arena,
					 struct measurement *measurement);

enum fix_outcome interval__outcome(struct interval speedup);
