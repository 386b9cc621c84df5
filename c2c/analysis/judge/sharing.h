/* True or false sharing on one well-sampled line. */
#pragma once

#include "c2c/analysis/judge/touches.h"
#include "c2c/analysis/report.h"

struct sharing {
	enum verdict verdict;
	/* Most of the line's patterns were seen only once, so others have surely been missed. */
	bool thin;
	/* Threads do use the same bytes, but never at the same time, as tasks in a pool do. */
	bool tasks_move;
};

/* Unless the result is thin, gives the line's accesses MARK_SAME_BYTES and MARK_INCIDENTAL. */
struct sharing sharing__judge(const struct line *line, const struct touches *touches,
			      const struct scale *scale);

/* The verdict that a cost deserves, of which `true_cost` is paid for the same bytes. */
enum verdict sharing__verdict(double cost, double true_cost);
