/* Sums a line's accesses by thread, instruction and bytes. */
#pragma once

#include "c2c/analysis/findings/builder.h"
#include "c2c/analysis/judge/judge.h"

struct drafts {
	struct draft *items;
	size_t len;
	size_t capacity;
};

/* Does the sums. It resolves nothing, so any thread may call it. */
struct drafts uses__draft(const struct judged_line *judged, const struct scale *scale);

/* Finds the code and the object of each, and frees the drafts. */
void uses__finish(const struct builder *builder, struct drafts *drafts,
		  struct contended_line *line);
