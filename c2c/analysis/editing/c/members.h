/* Lays out a struct or class of C or C++ anew. */
#pragma once

#include "c2c/analysis/editing/change.h"
#include "c2c/analysis/editing/layout.h"

void members__lay_out(struct change *change, const struct planned_layout *layout);

/* Refuses unless the struct may grow. */
void members__check_growth(struct change *change, const struct type *type);
