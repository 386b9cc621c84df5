/* An array of several dimensions is read as rows of rows, with its last dimension outermost. */
#include <inttypes.h>

#include "common/base/text.h"
#include "common/resolve/dwarf/fields.h"

static void put_array(const struct type *element, struct bounds bounds, struct buffer *out)
{
	if (element->kind == TYPE_ARRAY)
		buffer__printf(out, "%.*s,", (int)strlen(element->name) - 1, element->name);
	else
		buffer__printf(out, "%s (", element->name);
	if (bounds.is_inferred) {
		buffer__printf(out, ":)");
		return;
	}
	if (bounds.first != 1)
		buffer__printf(out, "%" PRId64 ":", bounds.first);
	if (bounds.count)
		buffer__printf(out, "%" PRId64 ")", (int64_t)(bounds.first + bounds.count - 1));
	else
		buffer__printf(out, "*)");
}

/* Without its array's bounds, an element has only its offset. */
static void put_index(const struct step *step, bool is_folded, struct buffer *out)
{
	uint64_t index = step->owner->bounds.first + step->index;
	if (is_folded)
		buffer__printf(out, ":");
	else if (step->owner->bounds.is_inferred)
		buffer__printf(out, "?");
	else if (step->count > 1)
		buffer__printf(out, "%" PRId64 ":%" PRId64, (int64_t)index,
			       (int64_t)(index + step->count - 1));
	else
		buffer__printf(out, "%" PRId64, (int64_t)index);
}

static void put_indices(const struct step *steps, size_t count, uint32_t folded, struct buffer *out)
{
	for (size_t i = count; i-- > 0;) {
		buffer__printf(out, i + 1 == count ? "(" : ",");
		put_index(&steps[i], folded >> i & 1, out);
	}
	buffer__printf(out, ")");
}

/* Only the descriptor of an array is a library's type. */
static bool is_sealed(const struct type *type UNUSED)
{
	return true;
}

/* What gfortran wraps around a polymorphic variable. */
static bool is_descriptor(const struct type *type)
{
	return text__starts_with(type->tag ?: "", "__class_");
}

const struct language_rules fortran_rules = {
	.put_array = put_array,
	.put_indices = put_indices,
	.member_mark = "%",
	.first_index = 1,
	.is_column_major = true,
	.pointer_mark = " pointer",
	.tag_marks = { "type(", ")" },
	.is_descriptor = is_descriptor,
	.is_sealed = is_sealed,
};
