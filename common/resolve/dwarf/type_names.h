/* Spells a DWARF type as its language would, without qualifiers such as const. */
#pragma once

#include <dwarf.h>

#include "common/resolve/dwarf/types.h"

/* Appends the name. It is not yet safe to show. */
void type_name__put(struct die_index *index, Dwarf_Die *type, struct buffer *out);

/* Appends "[4]", or "[]" for a `count` of 0. */
void type_name__put_count(uint64_t count, struct buffer *out);

/* A bound that is no constant is unknown. */
struct bounds subrange__bounds(Dwarf_Die *subrange);

static inline bool tag__is_qualifier(int tag)
{
	return tag == DW_TAG_const_type || tag == DW_TAG_volatile_type ||
	       tag == DW_TAG_restrict_type || tag == DW_TAG_atomic_type;
}
