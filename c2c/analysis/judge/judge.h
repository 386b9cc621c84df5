/* Decides which lines are contended, and how. */
#pragma once

#include "c2c/analysis/collect/lines.h"
#include "c2c/analysis/judge/concurrency.h"
#include "c2c/analysis/judge/spread.h"

enum basis {
	BASIS_TRANSFERS,  /* hardware saw the line move */
	BASIS_PAIRS,	  /* ticks caught two threads on it at once */
	BASIS_WATCHPOINT, /* a watchpoint caught a writer amid another thread's ticks */
	BASIS_SPREAD,	  /* it was pooled with others like it */
};

struct judged_line {
	const struct line *line;
	enum verdict verdict;
	enum basis basis;
	double cost;
	uint64_t origin;	       /* of the object that it belongs to, or 0 */
	uint64_t code_key;	       /* of its costliest site */
	const struct symbol *function; /* of that site, or NULL */
	struct concurrency concurrency;
	struct spread spread;
	bool tasks_move;
};

struct judged_lines {
	struct judged_line *items;
	size_t len;
	size_t capacity;
};

/* Fills the empty `judged` with the contended lines, and marks their accesses. */
void judge__lines(const struct line_set *set, const struct activity *activity,
		  struct object_index *objects, const struct scale *scale,
		  struct judged_lines *judged);
