/* Puts gaps into a Go struct. */
#pragma once

#include "c2c/analysis/editing/editor.h"

/* The brace that opens its definition. Refuses unless there is just one. */
struct spot go_structs__find(struct change *change, const struct type *type);

/* Refuses if a literal of the type gives its values without their names. */
void go_structs__refuse_positions(struct change *change, const struct type *type,
				  struct spot brace);

void go_structs__lay_out(struct change *change, const struct layout *layout);
