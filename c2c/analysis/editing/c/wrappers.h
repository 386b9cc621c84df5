/* Spreads out an array of C++ by wrapping the type of its elements in one with a gap. */
#pragma once

#include "c2c/analysis/editing/editor.h"

/* Returns the distance between the elements, in bytes. */
uint64_t wrappers__spread(struct change *change, const struct plain_array *array);
