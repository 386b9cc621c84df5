#include <inttypes.h>

#include "common/base/text.h"
#include "common/resolve/dwarf/fields.h"

#define TUPLE_PREFIX "__"

static void put_array(const struct type *element, struct bounds bounds, struct buffer *out)
{
	if (bounds.count)
		buffer__printf(out, "[%s; %" PRIu64 "]", element->name, bounds.count);
	else
		buffer__printf(out, "[%s]", element->name);
}

static void put_short_name(const char *name, struct buffer *out)
{
	size_t word_start = out->len;
	for (const char *c = name; *c; c++) {
		if (text__starts_with(c, "::")) {
			out->len = word_start;
			c++;
			continue;
		}
		buffer__put(out, c, 1);
		if (strchr("<[(&*, ", *c))
			word_start = out->len;
	}
}

static const char *name_member(const char *name)
{
	return text__starts_with(name, TUPLE_PREFIX) ? name + strlen(TUPLE_PREFIX) : name;
}

static bool is_library_type(const struct type *type)
{
	static const char *const crates[] = { "core::", "alloc::", "std::", "hashbrown::" };
	for (size_t i = 0; i < ARRAY_SIZE(crates); i++) {
		if (text__starts_with(type->name, crates[i]))
			return true;
	}
	return false;
}

/* Such as the futex word of a Mutex. */
static bool is_sealed(const struct type *type)
{
	return text__starts_with(type->name, "std::sys::");
}

static bool holds_users_value(const struct member *member)
{
	const struct type *inner = type__unwrap(member->type);
	return (text__equals(member->name, "data") || text__equals(member->name, "value")) &&
	       ((!inner->library && inner->kind == TYPE_STRUCT) || inner->kind == TYPE_ARRAY ||
		inner->kind == TYPE_UNION);
}

/* To its user, a Mutex is the lock and its `data`. */
static bool is_wrapping(const struct type *owner, const struct member *member)
{
	if (!owner->library)
		return owner->members.len == 1 && text__starts_with(member->name, TUPLE_PREFIX);
	return holds_users_value(member) || text__equals(member->name, "inner") ||
	       text__equals(member->name, "poison");
}

const struct language_rules rust_rules = {
	.put_array = put_array,
	.put_indices = indices__put_in_brackets,
	.member_mark = ".",
	.put_short_name = put_short_name,
	.name_member = name_member,
	.is_library_type = is_library_type,
	.is_sealed = is_sealed,
	.is_wrapping = is_wrapping,
};
