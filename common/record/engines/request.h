/* The words after `-e`, sorted by what they ask for. */
#pragma once

#include "common/env/sysfs.h"
#include "common/record/engines/engine.h"

struct request {
	/* From perf's tags, such as ldlat-loads. They hold for whichever engine is chosen. */
	bool loads;
	bool stores;
	const struct engine *engine; /* that drives the PMUs of `pmu_events` */
	struct names pmu_events;     /* each PMU/terms/modifiers */
	struct names tracepoints;    /* each a pattern */
};

void request__exit(struct request *request);

/* Adds a list of events, separated by commas. */
MUST_CHECK struct error *request__parse(struct request *request, const char *list,
					const struct env *env);

MUST_CHECK struct error *request__add_pmu_events(const struct request *request,
						 struct planner *planner);

/* Prints what `-e` accepts on the system below `root`. */
void request__print_choices(FILE *out, const struct env *env, const char *root);
