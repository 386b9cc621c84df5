/* The hardware engines. Each turns the PMUs that it drives into planned events. */
#pragma once

#include "common/record/engines/planner.h"

struct engine {
	const char *name;     /* for --engine, and in the recording */
	const char *hardware; /* for people */
	enum arch arch;
	const char *pmu_pattern; /* of the names of its PMUs, as for fnmatch() */
	const char *absence;	 /* why there may be no such PMU */
	bool uses_aux;
	/* Adds the PMU's load and store events, as far as the options want them. */
	struct error *(*add_defaults)(struct planner *planner, const struct pmu *pmu);
	/* Adds one event, with what the hardware needs around it. */
	struct error *(*add_event)(struct planner *planner, const struct event_spec *spec);
	/* Optional: why the PMU is not expected to show transfers between caches, or NULL. */
	const char *(*blind_spot)(const struct env *env, const struct pmu *pmu);
};

extern const struct engine engine__pebs;
extern const struct engine engine__ibs;
extern const struct engine engine__spe;
extern const struct engine engine__power;

/* Best first, and ending in NULL. */
extern const struct engine *const engines[];

const struct engine *engine__find(const char *name);
bool engine__drives(const struct engine *engine, const struct env *env, const char *pmu_name);

/* Whether the system has a PMU for it. Costs no system call. */
bool engine__is_present(const struct engine *engine, const struct env *env);

/* Adds the default events of each of its PMUs. */
MUST_CHECK struct error *engine__add_defaults(const struct engine *engine, struct planner *planner);

struct engine_fitness {
	/* Why its samples would not show what the recording is for, or NULL if they would. */
	const char *shortfall;
	struct buffer_sizes buffers;
};

/*
 * Fails unless the default events open and really yield data addresses, and their buffers fit.
 * Leaves the plan alone.
 */
MUST_CHECK struct error *engine__check(const struct engine *engine, const struct planner *planner,
				       struct engine_fitness *fitness);
