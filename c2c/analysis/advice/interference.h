/*
 * Which members of a struct must be kept apart. Those that clashed must. So must those that lay on
 * other lines, if a new layout brings them onto a line that another thread writes.
 */
#pragma once

#include "c2c/analysis/advice/clashes.h"

/* The caller frees the interferences. */
struct layout_problem interference__find(struct advisor *advisor, const struct clashes *clashes,
					 const struct type *owner);
