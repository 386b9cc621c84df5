/* The analysis's handler table. */
#pragma once

#include "c2c/analysis/collect/collector.h"
#include "common/session/session.h"

/* Its `ctx` is the collector. */
extern const struct handler collector__handlers[];

/* A session that feeds the collector by that table. Fails if there are no memory events. */
MUST_CHECK struct error *collector__start_session(struct collector *collector,
						  struct session **session);
