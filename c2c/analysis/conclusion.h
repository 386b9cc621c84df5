/* A report drawn from what a collector holds at one moment, and the memory behind it. */
#pragma once

#include "c2c/analysis/collect/handlers.h"
#include "c2c/analysis/lookup/lookup.h"
#include "c2c/analysis/naming.h"

/* All zeroes is an empty one. */
struct conclusion {
	struct report report;
	struct lookup lookup;
	struct arena arena;
	struct line_set lines;
	struct namer *namer;
};

/* Takes the collector's store of accesses. The report borrows from the rest, and the machine. */
void conclusion__draw(struct conclusion *conclusion, struct collector *collector,
		      const struct session *session);
void conclusion__exit(struct conclusion *conclusion);
