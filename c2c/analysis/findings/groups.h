/* Gathers the contended lines of one object or one code site into one finding's worth. */
#pragma once

#include "c2c/analysis/judge/judge.h"

struct group {
	VEC(const struct judged_line *) lines; /* costliest first */
	enum verdict verdict;
	double cost;
};

struct groups {
	struct group *items; /* costliest first */
	size_t len;
	size_t capacity;
};

void groups__init(struct groups *groups, const struct judged_lines *judged);
void groups__exit(struct groups *groups);
