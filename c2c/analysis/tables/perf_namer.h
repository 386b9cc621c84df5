/*
 * The names of code as perf's tables write them. Each is looked up when it is first asked for, so
 * the rule of lookup.h holds: one thread at a time. The results live as long as the namer.
 */
#pragma once

#include "c2c/analysis/report.h"

struct perf_naming {
	bool with_source;  /* the source line costs the most, so ask only if it is shown */
	bool callee_first; /* the order of the frames of a chain */
	bool by_address;   /* two calls from one function have different names */
};

/* The Symbol, Shared Object and Source:Line cells of a row. */
struct perf_code {
	const char *symbol;
	const char *object;
	const char *source;
	bool has_symbol;
};

/* The names along a call chain. Equal names are equal pointers. */
struct frame_names {
	const char *const *items;
	size_t len;
};

struct perf_namer;

/* Borrows `report`. */
struct perf_namer *perf_namer__new(const struct report *report, const struct perf_naming *naming);
void perf_namer__free(struct perf_namer *namer);

const struct perf_code *perf_namer__code(struct perf_namer *namer, const struct site *site);

/* The instruction and its callers. */
struct frame_names perf_namer__frames(struct perf_namer *namer, const struct site *site);
