/* The output of `c2c mem report`. */
#pragma once

#include "mem/breakdown.h"

/* What the figures are, and what was lost. */
void print__preamble(const struct profile *profile, const struct breakdown *any, FILE *out);

struct row_limits {
	size_t rows; /* 0 shows them all, with whole names */
	double min_share;
};

/*
 * The groups of one kind of access under "Loads by `subject`", or by the keys if that is NULL,
 * shortened to fit the page.
 */
void print__table(const struct profile *profile, struct breakdown *breakdown, enum memory_op op,
		  const char *subject, struct row_limits limits, FILE *out);

/* Every group with at least `min_share`, in plain numbers, for other programs to read. */
void print__separated(const struct profile *profile, struct breakdown *breakdown, double min_share,
		      const char *separator, FILE *out);
