/* A hypervisor may accept precise events and deliver nothing, so only a sample proves an engine. */
#pragma once

#include "common/record/engines/planner.h"

/* Samples a short loop with the planned events. Fails unless one of them gives a data address. */
MUST_CHECK struct error *trial__run(const struct planner *planner);
