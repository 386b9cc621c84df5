/* Sharing that is spread over many lines, none of which has enough samples by itself. */
#pragma once

#include "c2c/analysis/judge/touches.h"
#include "c2c/analysis/report.h"

struct spread {
	enum verdict verdict;
	enum confidence confidence;
	uint32_t pairs;	   /* of samples from rival threads on one line */
	uint32_t overlaps; /* those on the same bytes */
	uint32_t chance;   /* the overlaps that chance would give */
	bool tasks_move;   /* the counts are then of the pairs that are closest in time */
};

/* `lines` are shared lines of one object or one piece of code. The verdict may be unclear. */
struct spread spread__judge(const struct line *const *lines, size_t nr_lines,
			    const struct scale *scale);
