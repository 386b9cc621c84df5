/*
 * The smallest change of layout that keeps each clashing pair on different lines. It goes where the
 * paths to the two fields diverge: at a member of a struct, at the elements of an array, or at the
 * variables or blocks themselves.
 */
#pragma once

#include "c2c/analysis/advice/advisor.h"

void advise__false_sharing(struct advisor *advisor);

/* For true sharing: parts members that each have one writer, such as the two ends of a queue. */
void advise__trial_layout(struct advisor *advisor);
