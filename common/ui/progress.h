/* A line on standard error that shows how far long work has come, on a terminal only. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct progress {
	const char *label;
	uint64_t next_draw_ns;
	bool drawn;
};

/* Nothing shows during the first second. Borrows `label`, such as "Reading perf.data". */
struct progress progress__start(const char *label);

/* A callback whose `ctx` is the progress. `fraction` runs from 0 to 1. */
void progress__update(void *ctx, double fraction);

/* Erases the line. */
void progress__finish(struct progress *progress);
