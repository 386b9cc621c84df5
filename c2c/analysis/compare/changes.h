/* Decides what has become of each finding. */
#pragma once

#include "c2c/analysis/diff.h"

/* Fills in the changes, in no particular order. */
void diff__find_changes(struct diff *diff);
