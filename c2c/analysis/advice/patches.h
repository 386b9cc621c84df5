/* Has the editors write a change, and puts the outcome into the latest advice. */
#pragma once

#include "c2c/analysis/advice/advisor.h"

/* The caller hands it to advisor__finish_change(). */
struct change advisor__start_change(struct advisor *advisor, const struct hot_object *object);

/* Refuses the change unless the language has that operation. */
#define change__can(change, operation) \
	(hot_object__editor((change)->object)->operation || change__refuse_language(change))
bool change__refuse_language(struct change *change);

/*
 * Writes the best layout that the language can make, and returns it. If the change is then refused,
 * the layout is the one to make by hand.
 */
struct planned_layout change__lay_out(struct change *change, const struct layout_problem *problem);

/* The same, where it is only the instances of a type that must be apart. */
struct planned_layout change__pad_type(struct change *change, const struct type *type);

/*
 * Gives the latest advice its patch, or else a note on why there is none, and ends the change.
 * `to_align` is what the user would then align by hand, or NULL.
 */
void advisor__finish_change(struct advisor *advisor, struct change *change, const char *to_align);

/* Lists the object's heap blocks in the latest advice, as all that needs to be aligned. */
void advisor__list_blocks(struct advisor *advisor, const struct hot_object *object);
