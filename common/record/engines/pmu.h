/* A performance monitoring unit, as its folder in sysfs describes it. */
#pragma once

#include <linux/perf_event.h>

#include "common/env/env.h"

struct pmu {
	const char *name;
	uint32_t type;
	char *folder;
	struct idset cpus; /* the online ones that it covers; empty for all */
};

/* Returns false if every CPU of the PMU is offline. Call pmu__exit() either way. */
bool pmu__init(struct pmu *pmu, const struct pmu_mapping *mapping, const struct env *env,
	       const char *root);
void pmu__exit(struct pmu *pmu);

#define AUTO_PMU CLEANUP(pmu__exit) struct pmu

/* Whether it has a file such as "events/mem-loads" or "format/ldlat". */
bool pmu__has(const struct pmu *pmu, const char *file);

/* The number in a file of caps/, or else `fallback`. */
int64_t pmu__capability(const struct pmu *pmu, const char *name, int64_t fallback);

/*
 * Applies terms such as "mem-loads,ldlat=30" from left to right. A term is a file of events/ or
 * format/, or one of config, config1, config2, period and freq. Without a value it is 1.
 */
MUST_CHECK struct error *pmu__apply(const struct pmu *pmu, const char *terms,
				    struct perf_event_attr *attr);
