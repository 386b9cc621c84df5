/* A report drawn from what a collector holds at one moment, and the memory behind it. */
#pragma once

#include "c2c/analysis/collect/collector.h"
#include "c2c/analysis/lookup/lookup.h"
#include "c2c/analysis/naming.h"

/* All zeroes is an empty one. */
struct conclusion {
	struct report report;
	struct lookup lookup;
	struct arena arena;
	struct line_set moved_lines; /* on which hardware saw a transfer */
	struct line_set lines;	     /* all of them, if there are ticks */
	struct namer *namer;
};

/* The report borrows from the collector and its machine. */
void conclusion__draw(struct conclusion *conclusion, struct collector *collector,
		      const struct session_counts *counts);
void conclusion__exit(struct conclusion *conclusion);
