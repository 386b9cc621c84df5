/* Intel's precise event-based sampling. A hybrid CPU has one PMU for each kind of core. */
#include "common/record/engines/engine.h"

#define LEADER_TERMS "mem-loads-aux"

enum {
	DEFAULT_LATENCY = 30,
	EVENT_AND_UMASK = 0xffff,
	HIGHEST_LEADER_LEVEL = 2,
};

/* On Golden Cove and Raptor Cove, a load's data source is right only beside a second event. */
static bool needs_leader(const struct pmu *pmu, const struct perf_event_attr *attr)
{
	if (!pmu__has(pmu, "events/" LEADER_TERMS))
		return false;
	struct perf_event_attr loads = { 0 };
	AUTO(error) *err = pmu__apply(pmu, "mem-loads", &loads);
	return !err && (attr->config & EVENT_AND_UMASK) == loads.config;
}

/* Level 3 would take counter 0, the only one that stores can use, so the two would take turns. */
static struct error *add_leader(struct planner *planner, const struct event_spec *loads)
{
	AUTO_DRAFT draft = { 0 };
	struct event_spec spec = { loads->pmu, LEADER_TERMS, loads->modifiers };
	struct error *err = planner__draft(planner, &spec, &draft);
	if (draft.event.attr.precise_ip > HIGHEST_LEADER_LEVEL)
		draft.event.attr.precise_ip = HIGHEST_LEADER_LEVEL;
	return err ? err : planner__admit(planner, &draft);
}

static struct error *add_event(struct planner *planner, const struct event_spec *given)
{
	/* Without a precise level the samples would have no address. */
	bool precise = strpbrk(given->modifiers, "pP");
	AUTO_FREE char *modifiers = xasprintf("%s%s", precise ? "" : "P", given->modifiers);
	struct event_spec spec = { given->pmu, given->terms, modifiers };

	AUTO_DRAFT draft = { 0 };
	struct error *err = planner__draft(planner, &spec, &draft);
	if (!err && needs_leader(spec.pmu, &draft.event.attr)) {
		err = add_leader(planner, &spec);
		draft.event.joins_group = true;
	}
	return err ? err : planner__admit(planner, &draft);
}

static struct error *add_defaults(struct planner *planner, const struct pmu *pmu)
{
	/* Kernels before 4.14 have no caps/. */
	if (pmu__capability(pmu, "max_precise", 1) == 0 || !pmu__has(pmu, "events/mem-loads"))
		return NULL;
	if (planner__wants_loads(planner)) {
		int32_t latency = planner->options.load_latency;
		AUTO_FREE char *terms =
			xasprintf("mem-loads,ldlat=%d", latency < 0 ? DEFAULT_LATENCY : latency);
		struct error *err = add_event(planner, &(struct event_spec){ pmu, terms, "" });
		if (err)
			return err;
	}
	if (!planner__wants_stores(planner))
		return NULL;
	if (pmu__has(pmu, "events/mem-stores"))
		return add_event(planner, &(struct event_spec){ pmu, "mem-stores", "" });
	/* Nehalem and Westmere. */
	return planner__wants_loads(planner) ? NULL : error__new("this CPU samples only loads");
}

const struct engine engine__pebs = {
	.name = "pebs",
	.hardware = "Intel PEBS",
	.arch = ARCH_X86_64,
	.pmu_pattern = "cpu*",
	.absence = "no Intel PMU offers precise memory events, as in most virtual machines",
	.add_defaults = add_defaults,
	.add_event = add_event,
};
