/* What the engines share: drafting an event, and finding the form of it that the kernel accepts. */
#pragma once

#include "common/record/engines/host.h"
#include "common/record/engines/plan.h"
#include "common/record/engines/pmu.h"
#include "common/record/kernel/refusal.h"

struct planner {
	struct plan *plan;
	struct sampling_options options; /* a shallow copy, which `-e` may narrow */
	const struct env *env;
	const struct host *host;
	struct privileges privileges;
};

/* An event as `-e` spells it: PMU/terms/modifiers. */
struct event_spec {
	const struct pmu *pmu;
	const char *terms;
	const char *modifiers;
};

struct draft {
	struct planned_event event;
	bool steps_down; /* try each lower precise level, down to 1 */
};

void planned_event__exit(struct planned_event *event);

static inline void draft__exit(struct draft *draft)
{
	planned_event__exit(&draft->event);
}

#define AUTO_DRAFT CLEANUP(draft__exit) struct draft

/* Fills a zeroed draft with as much as the options ask for and the privileges allow. */
MUST_CHECK struct error *planner__draft(const struct planner *planner,
					const struct event_spec *spec, struct draft *draft);

/* Moves the draft's event into the plan, in the best form that opens. */
MUST_CHECK struct error *planner__admit(struct planner *planner, struct draft *draft);

/* Both steps, for an event that needs no change in between. */
MUST_CHECK struct error *planner__add(struct planner *planner, const struct event_spec *spec);

/*
 * Opens an event, disabled, for this thread or the whole CPU as the options say. Returns a
 * descriptor or a negated errno value.
 */
int planner__open(const struct planner *planner, const struct perf_event_attr *attr, int cpu,
		  int group_fd);
MUST_CHECK struct error *planner__refusal(const struct planner *planner, int code,
					  const struct perf_event_attr *attr);

static inline bool planner__wants_loads(const struct planner *planner)
{
	return planner->options.loads || !planner->options.stores;
}

static inline bool planner__wants_stores(const struct planner *planner)
{
	return planner->options.stores || !planner->options.loads;
}
