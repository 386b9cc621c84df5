/* Intel's precise event-based sampling. A hybrid CPU has one PMU for each kind of core. */
#include "common/record/engines/engine.h"

#define LEADER_TERMS "mem-loads-aux"

enum {
	DEFAULT_LATENCY = 30,
	EVENT_AND_UMASK = 0xffff,
	HIGHEST_LEVEL_ON_ANY_COUNTER = 2,
	E_CORE_LOADS = 0x5d0,
	E_CORE_STORES = 0x6d0,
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

static void free_counter_0(struct perf_event_attr *attr)
{
	if (attr->precise_ip > HIGHEST_LEVEL_ON_ANY_COUNTER)
		attr->precise_ip = HIGHEST_LEVEL_ON_ANY_COUNTER;
}

/* Level 3 would take counter 0, the only one that stores can use, so the two would take turns. */
static struct error *add_leader(struct planner *planner, const struct event_spec *loads)
{
	AUTO_DRAFT draft = { 0 };
	struct event_spec spec = { loads->pmu, LEADER_TERMS, loads->modifiers };
	struct error *err = planner__draft(planner, &spec, &draft);
	free_counter_0(&draft.event.attr);
	return err ? err : planner__admit(planner, &draft);
}

static bool is_of_e_core(const struct perf_event_attr *attr)
{
	uint64_t code = attr->config & EVENT_AND_UMASK;
	return code == E_CORE_LOADS || code == E_CORE_STORES;
}

static struct error *add_event(struct planner *planner, const struct event_spec *given)
{
	/* Without a precise level the samples would have no address. */
	bool precise = strpbrk(given->modifiers, "pP");
	AUTO_FREE char *modifiers = xasprintf("%s%s", precise ? "" : "P", given->modifiers);
	struct event_spec spec = { given->pmu, given->terms, modifiers };

	AUTO_DRAFT draft = { 0 };
	struct error *err = planner__draft(planner, &spec, &draft);
	/* On Gracemont, level 3 opens but would put both loads and stores on counter 0. */
	if (draft.steps_down && is_of_e_core(&draft.event.attr))
		free_counter_0(&draft.event.attr);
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
