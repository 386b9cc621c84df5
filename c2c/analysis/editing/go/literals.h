/* A blank field would need a value of its own in `T{1, 2}`, so the others get their names. */
#pragma once

#include "c2c/analysis/editing/go/fields.h"

/* `definition` is the brace of the struct called `name`. Without `fields`, such a literal is
 * refused. */
void go_literals__name_values(struct change *change, const char *name, struct source_loc definition,
			      const struct go_fields *fields);
