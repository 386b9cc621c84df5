/* Planning the tracepoints that a recording takes beside its samples. */
#pragma once

#include "common/record/engines/planner.h"

/* Adds those that match "system:event", where either part may be a pattern. */
MUST_CHECK struct error *planner__add_tracepoints(struct planner *planner, const char *pattern);

/* Adds futex waits and migrations, as optional events, as far as they are permitted. */
void planner__add_default_tracepoints(struct planner *planner);

/* Why the tracepoint "system:event" cannot be recorded, with the remedy; or NULL. */
MUST_CHECK struct error *planner__check_tracepoint(const struct planner *planner, const char *name);
