/* How much contention two recordings hold, in one unit, and by what factor that differs. */
#pragma once

#include "c2c/analysis/report.h"

enum unit {
	UNIT_NONE, /* the recordings have no measure in common */
	UNIT_CPU_TIME,
	UNIT_TRANSFERS,
	UNIT_TIME_ON_LINES, /* waiting or not; ticks give it for a finding of either metric */
	NR_UNITS,
};

struct cost {
	double value;
	double variance;
};

/* A recording as a whole. */
struct run_totals {
	const struct report *report;
	enum unit unit;
	double per_sample;
	double total;
	double rest; /* the part that has to do with no finding */
};

/* With its range, which has 1 in it unless the difference is beyond noise. All 0 if unknown. */
struct growth {
	double factor;
	double low;
	double high;
};

/* The unit in which both reports can measure findings of CPU time, of transfers, or of both. */
enum unit unit__choose(const struct report *a, const struct report *b, bool cpu_time,
		       bool transfers);

struct run_totals run_totals__measure(const struct report *report, enum unit unit);
struct cost run_totals__cost_of(const struct run_totals *run, const struct finding *finding);

/*
 * The most that `count` findings like this one, of the run `seen`, could have cost in `run` without
 * being listed.
 */
double run_totals__limit(const struct run_totals *run, const struct run_totals *seen,
			 const struct finding *finding, size_t count);

/* The standard error of a finding's size within its recording, as a fraction of it. */
double finding__relative_error(const struct finding *finding);

void cost__add(struct cost *sum, struct cost part);
struct cost cost__scale(struct cost cost, double factor);

struct growth growth__between(const struct run_totals *before, struct cost from,
			      const struct run_totals *after, struct cost to);

enum excess {
	EXCESS_NONE,	   /* the limit is above the cost */
	EXCESS_SLIGHT,	   /* within noise of it */
	EXCESS_IF_SHORTER, /* clear only if the run that has the cost did less work */
	EXCESS_CLEAR,
};

/* How a cost in the run `seen` stands to the limit of the run that lacks it. */
enum excess excess__over(const struct run_totals *lacking, double limit,
			 const struct run_totals *seen, struct cost cost);
