#include "common/resolve/dwarf/type_names.h"

#include <inttypes.h>

enum {
	MAX_DEPTH = 16
};

uint64_t subrange__count(Dwarf_Die *subrange)
{
	return die__number(subrange, DW_AT_count,
			   die__number(subrange, DW_AT_upper_bound, UINT64_MAX) + 1);
}

static void put_bounds(uint64_t count, struct buffer *out)
{
	if (count)
		buffer__printf(out, "[%" PRIu64 "]", count);
	else
		buffer__printf(out, "[]");
}

void type_name__put_array(enum language language, const char *element, uint64_t count,
			  struct buffer *out)
{
	if (language == LANGUAGE_RUST && count) {
		buffer__printf(out, "[%s; %" PRIu64 "]", element, count);
		return;
	}
	if (language == LANGUAGE_RUST) {
		buffer__printf(out, "[%s]", element);
		return;
	}
	/* The new bound goes before those of the element. */
	size_t stem = strlen(element);
	while (stem && element[stem - 1] == ']') {
		const char *open = memrchr(element, '[', stem);
		if (!open)
			break;
		stem = open - element;
	}
	buffer__put(out, element, stem);
	put_bounds(count, out);
	buffer__printf(out, "%s", element + stem);
}

static const char *keyword_of(int tag)
{
	if (tag == DW_TAG_union_type)
		return "union";
	if (tag == DW_TAG_enumeration_type)
		return "enum";
	return tag == DW_TAG_class_type ? "class" : "struct";
}

static void put_tagged(struct die_index *index, Dwarf_Die *type, struct buffer *out)
{
	const char *name = dwarf_diename(type);
	const char *keyword = keyword_of(dwarf_tag(type));
	if (!name) {
		buffer__printf(out, "%s {...}", keyword);
	} else if (die__language(type) == LANGUAGE_C) {
		buffer__printf(out, "%s %s", keyword, name);
	} else {
		die_index__put_scope(index, type, out);
		buffer__printf(out, "%s", name);
	}
}

static void put_name(struct die_index *index, Dwarf_Die *type, int depth, struct buffer *out);

static void put_target(struct die_index *index, Dwarf_Die *type, int depth, struct buffer *out)
{
	Dwarf_Die target;
	if (depth < MAX_DEPTH && die__follow(type, DW_AT_type, &target))
		put_name(index, &target, depth + 1, out);
	else
		buffer__printf(out, "void");
}

static void put_name(struct die_index *index, Dwarf_Die *type, int depth, struct buffer *out)
{
	int tag = dwarf_tag(type);
	const char *name = dwarf_diename(type);
	switch (tag) {
	case DW_TAG_structure_type:
	case DW_TAG_class_type:
	case DW_TAG_union_type:
	case DW_TAG_enumeration_type:
		put_tagged(index, type, out);
		break;
	case DW_TAG_pointer_type:
	case DW_TAG_reference_type:
	case DW_TAG_rvalue_reference_type:
		if (name && die__language(type) == LANGUAGE_RUST) {
			buffer__printf(out, "%s", name);
			break;
		}
		put_target(index, type, depth, out);
		buffer__printf(out, "%s%c", out->len && out->bytes[out->len - 1] == '*' ? "" : " ",
			       tag == DW_TAG_pointer_type ? '*' : '&');
		break;
	case DW_TAG_array_type:
		put_target(index, type, depth, out);
		die__for_each_child(subrange, type)
			put_bounds(subrange__count(subrange), out);
		break;
	case DW_TAG_subroutine_type:
		buffer__printf(out, "function");
		break;
	default:
		if (tag__is_qualifier(tag)) {
			put_target(index, type, depth, out);
			break;
		}
		if (tag == DW_TAG_typedef && die__language(type) != LANGUAGE_C)
			die_index__put_scope(index, type, out);
		buffer__printf(out, "%s", name ? name : "?");
	}
}

void type_name__put(struct die_index *index, Dwarf_Die *type, struct buffer *out)
{
	put_name(index, type, 0, out);
}
