/* C and C++. */
#include "common/base/text.h"
#include "common/resolve/dwarf/fields.h"
#include "common/resolve/dwarf/type_names.h"

/* The new bound goes before those of the element. */
static void put_array(const struct type *element, struct bounds bounds, struct buffer *out)
{
	const char *name = element->name;
	size_t stem = strlen(name);
	while (stem && name[stem - 1] == ']') {
		const char *open = memrchr(name, '[', stem);
		if (!open)
			break;
		stem = open - name;
	}
	buffer__put(out, name, stem);
	type_name__put_count(bounds.count, out);
	buffer__printf(out, "%s", name + stem);
}

static bool is_library_type(const struct type *type)
{
	return type->declared.system || text__starts_with(type->name, "std::");
}

/* The member by which a library's struct holds the user's value. */
static bool is_wrapping(const struct type *owner, const struct member *member)
{
	const struct type *inner = type__unwrap(member->type);
	return owner->library && member->name[0] == '_' &&
	       ((!inner->library && inner->kind == TYPE_STRUCT) || inner->kind == TYPE_UNION ||
		strstr(member->type->name, "::__aligned_"));
}

const struct language_rules c_rules = {
	.put_array = put_array,
	.put_indices = indices__put_in_brackets,
	.member_mark = ".",
	.is_library_type = is_library_type,
	.is_wrapping = is_wrapping,
};
