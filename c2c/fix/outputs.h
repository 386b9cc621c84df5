/* Compares what two variants print, on the lines that the first prints alike in every run. */
#pragma once

#include <regex.h>
#include <stdbool.h>

#include "common/base/arena.h"
#include "common/base/vec.h"

struct output_line {
	const char *text;
	size_t size; /* with its line end; 0 for the end of the output */
	size_t number;
	bool varies; /* between runs of the first variant */
	bool differs;
};

/* All zeroes but for `metric` has seen no run. */
struct outputs {
	const regex_t *metric; /* or NULL */
	char *first;
	VEC(struct output_line)
	lines; /* of `first` that lack the metric, and then one for its end */
};

void outputs__exit(struct outputs *outputs);

/* The first call must be for the first variant. */
void outputs__add(struct outputs *outputs, const char *text, size_t size, bool is_changed);

bool outputs__are_comparable(const struct outputs *outputs);

/* A sentence on the first line that the changed variant does not keep, or NULL. */
const char *outputs__find_difference(const struct outputs *outputs, struct arena *arena);
