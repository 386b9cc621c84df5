/* A buffer changes hands as a whole, so lines that lie together show its turns together. */
#pragma once

#include "c2c/analysis/access.h"

enum {
	MOST_NEIGHBOURS = 128, /* lines in a group */
};

struct neighbours {
	const struct line **items; /* by place */
	size_t len;
	size_t capacity;
};

void neighbours__init(struct neighbours *neighbours, const struct line *const *lines,
		      size_t nr_lines);
void neighbours__exit(struct neighbours *neighbours);

/* Whether both are in one aligned group of `group_lines` lines. */
bool lines__are_neighbours(const struct line *a, const struct line *b, size_t group_lines,
			   const struct scale *scale);
