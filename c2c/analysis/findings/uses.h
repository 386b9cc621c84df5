/* Sums a line's accesses by thread, instruction and bytes. */
#pragma once

#include "c2c/analysis/findings/builder.h"
#include "c2c/analysis/judge/judge.h"

struct use_sums {
	struct use_sum *items;
	size_t len;
	size_t capacity;
};

/* It resolves nothing, so any thread may call it. */
struct use_sums uses__sum(const struct judged_line *judged, const struct scale *scale);

/* Finds the code and the object of each, and frees the sums. */
void uses__finish(const struct builder *builder, struct use_sums *sums,
		  struct contended_line *line);
