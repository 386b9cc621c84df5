/* What in the source relies on a struct's present layout, and so forbids a change to it. */
#pragma once

#include "c2c/analysis/editing/c/type_uses.h"

/* An initialiser that relies on the order of the members; no token if there is none. */
struct source_loc constraints__find_positional(const struct type_uses *uses);

/* Refuses if the type is packed or stored as bytes, or if an assertion fixes its size. */
void constraints__check_growth(const struct type_uses *uses);
