/* Spells a DWARF type as its language would, without qualifiers such as const. */
#pragma once

#include <dwarf.h>

#include "common/resolve/dwarf/types.h"

/* Appends the name. It is not yet safe to show. */
void type_name__put(struct die_index *index, Dwarf_Die *type, struct buffer *out);

/* Appends the name of an array. A `count` of 0 is an unknown length. */
void type_name__put_array(enum language language, const char *element, uint64_t count,
			  struct buffer *out);

/* The length of one dimension of an array, or 0 if it is not a constant. */
uint64_t subrange__count(Dwarf_Die *subrange);

static inline bool tag__is_qualifier(int tag)
{
	return tag == DW_TAG_const_type || tag == DW_TAG_volatile_type ||
	       tag == DW_TAG_restrict_type || tag == DW_TAG_atomic_type;
}
