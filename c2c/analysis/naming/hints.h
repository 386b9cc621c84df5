/* Guesses the type of a block from the pointers that are in scope where it is made and used. */
#pragma once

#include "c2c/analysis/naming/candidates.h"

/* The type of the whole region, or NULL. */
const struct type *placer__type_by_hint(const struct placer *placer);
