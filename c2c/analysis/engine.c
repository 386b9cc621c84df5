#include "c2c/analysis/engine.h"

#include "common/event/ibs.h"

const struct engine_traits engine_traits__timer = { .name = "timer" };

static const struct engine_traits pebs = { .name = "pebs", .measures_transfers = true };
static const struct engine_traits ibs = { .name = "ibs", .measures_transfers = true };
static const struct engine_traits spe = { .name = "spe", .measures_transfers = true };
static const struct engine_traits power = { .name = "power", .measures_transfers = true };

const struct engine_traits *engine_traits__of_hardware(const struct event *event)
{
	if (event__is_ibs(event))
		return &ibs;
	switch (event->evlist->env.arch) {
	case ARCH_ARM64:
		return &spe;
	case ARCH_POWER:
		return &power;
	default:
		return &pebs;
	}
}
