/* The marked loads and stores of POWER9 and later. They need no precise level. */
#include "common/record/engines/engine.h"

static struct error *add_defaults(struct planner *planner, const struct pmu *pmu)
{
	if (!pmu__has(pmu, "events/mem-loads"))
		return NULL;
	if (planner->options.load_latency > 0)
		return error__new("POWER has no latency threshold; leave out -l");
	struct error *err = NULL;
	if (planner__wants_loads(planner))
		err = planner__add(planner, &(struct event_spec){ pmu, "mem-loads", "" });
	if (!err && planner__wants_stores(planner))
		err = planner__add(planner, &(struct event_spec){ pmu, "mem-stores", "" });
	return err;
}

const struct engine engine__power = {
	.name = "power",
	.hardware = "POWER memory sampling",
	.arch = ARCH_POWER,
	.pmu_pattern = "cpu",
	.absence = "no PMU offers the memory events of POWER9 or later",
	.add_defaults = add_defaults,
	.add_event = planner__add,
};
