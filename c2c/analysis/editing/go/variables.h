/*
 * Keeps apart Go's variables, and the elements of arrays and slices, whose type cannot be changed.
 */
#pragma once

#include "c2c/analysis/editing/editor.h"

/* `hits` becomes `hits.value`, between two gaps. */
void go_variables__pad(struct change *change);

/* `sums[i]` becomes `sums[i][0]`. Returns the distance between the elements, in bytes. */
uint64_t go_variables__spread(struct change *change, const struct plain_array *array);
