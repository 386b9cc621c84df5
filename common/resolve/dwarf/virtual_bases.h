/* Where the virtual base classes of a whole C++ object lie. */
#pragma once

#include "common/base/arena.h"
#include "common/resolve/dwarf/types.h"

/* Those of one class, direct or not, in the order in which they are laid out. */
struct virtual_bases {
	VEC(const struct type *) all;
};

/* Call it for each direct base of the class, in order. */
void virtual_bases__inherit(struct virtual_bases *bases, const struct type *base, bool is_virtual);

/* If there are any, moves the members of `type` into its `as_base`, and adds the bases after that.
 */
void virtual_bases__lay_out(const struct virtual_bases *bases, struct type *type,
			    struct arena *arena);
