/* Follows a pointer to one element of an array, to see whether it is used to reach the others. */
#pragma once

#include "c2c/analysis/editing/change.h"

/* Refuses if the expression from `first` to `last` may be indexed or stepped, here or later. */
void pointer__check_stays(struct change *change, struct source_loc first, const struct token *last);

/* The first token of an expression such as `pool->slots`, given its last name. */
const struct token *expression__start(const struct token *name);
