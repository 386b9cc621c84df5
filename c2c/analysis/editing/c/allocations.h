/* The calls that allocate a type, in C and C++, and what they need when that type changes. */
#pragma once

#include "c2c/analysis/editing/c/type_uses.h"

/* Refuses unless every allocation gets larger with the type. */
void allocations__check_growth(const struct type_uses *uses);

/* Makes every allocation of the type aligned, or refuses. */
void allocations__align(const struct type_uses *uses);

/* The call that made the object's block, as the user wrote it; no token if it is not plain. */
struct source_loc change__find_allocation(struct change *change);

/* Makes malloc or one of its kin hand out whole lines, whatever their type. */
void change__align_blocks(struct change *change);

/* The first token of that argument of a call, counted from 0; NULL if it has fewer. */
const struct token *call__argument(const struct token *name, size_t index);

/* The expression [first, end), in brackets unless it can be a factor without them. */
const char *change__operand(struct change *change, const struct token *first,
			    const struct token *end);
