/* The output of `c2c mem report`. */
#pragma once

#include "mem/breakdown.h"

/* What the figures are, and what was lost. */
void print__preamble(const struct profile *profile, const struct breakdown *any, FILE *out);

/*
 * The groups of one kind of access under "Loads by `subject`", or by the keys if that is NULL,
 * shortened to fit the page. A `limit` of 0 shows them all, with whole names.
 */
void print__table(const struct profile *profile, struct breakdown *breakdown, enum memory_op op,
		  const char *subject, size_t limit, FILE *out);

/* Every group, with plain numbers, for other programs to read. */
void print__separated(const struct profile *profile, struct breakdown *breakdown,
		      const char *separator, FILE *out);
