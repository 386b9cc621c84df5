/* What the analysis and the views need to know of the engine that made a recording. */
#pragma once

#include "common/event/evlist.h"

struct engine_traits {
	const char *name;	 /* timer, pebs, ibs, spe or power */
	bool measures_transfers; /* and latencies */
};

extern const struct engine_traits engine_traits__timer;

/* Of an event that samples memory in hardware. perf's files do not name their engine. */
const struct engine_traits *engine_traits__of_hardware(const struct event *event);
