#include "c2c/analysis/engine.h"

#include "common/event/ibs.h"

#define HARDWARE .method = "sampled by hardware", .counted = "transfers", .measures_transfers = true

const struct engine_traits engine_traits__timer = {
	.name = "timer",
	.method = "inferred from ticks and probes",
	.counted = "samples",
};
const struct engine_traits engine_traits__pebs = { .name = "pebs", HARDWARE };
static const struct engine_traits ibs = { .name = "ibs", HARDWARE };
static const struct engine_traits spe = { .name = "spe", HARDWARE };
static const struct engine_traits power = { .name = "power", HARDWARE };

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
		return &engine_traits__pebs;
	}
}
