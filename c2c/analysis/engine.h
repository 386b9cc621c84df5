/* What the analysis and the views need to know of the engine that made a recording. */
#pragma once

#include "common/event/evlist.h"

struct engine_traits {
	const char *name;	 /* timer, pebs, ibs, spe or power */
	const char *method;	 /* as in "shares are sampled by hardware" */
	const char *counted;	 /* what a report's timeline counts */
	bool measures_transfers; /* and latencies; without it, their counts are unknown and not 0 */
};

extern const struct engine_traits engine_traits__timer;
extern const struct engine_traits engine_traits__pebs;

/* Of an event that samples memory in hardware. perf's files do not name their engine. */
const struct engine_traits *engine_traits__of_hardware(const struct event *event);
