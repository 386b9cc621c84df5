/* Puts gaps into a Go struct. */
#pragma once

#include "c2c/analysis/editing/editor.h"

/* The brace that opens its definition. Refuses unless there is just one. */
struct source_loc go_structs__find(struct change *change, const struct type *type);

/* Refuses if a literal of the type gives its values without their names. */
void go_structs__refuse_positions(struct change *change, const struct type *type,
				  struct source_loc brace);

void go_structs__lay_out(struct change *change, const struct planned_layout *layout);
