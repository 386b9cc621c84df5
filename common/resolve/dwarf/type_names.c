#include "common/resolve/dwarf/type_names.h"

#include <inttypes.h>

enum {
	MAX_DEPTH = 16
};

/* Compilers write a negative bound in the signed form, and any other without a sign. */
static bool read_bound(Dwarf_Die *subrange, unsigned attribute, int64_t *bound)
{
	Dwarf_Attribute found;
	Dwarf_Word number;
	if (dwarf_formudata(dwarf_attr(subrange, attribute, &found), &number))
		return false;
	*bound = (int64_t)number;
	return true;
}

struct bounds subrange__bounds(Dwarf_Die *subrange)
{
	struct bounds bounds = { .first = language__rules(die__language(subrange))->first_index };
	if (dwarf_hasattr(subrange, DW_AT_lower_bound))
		bounds.is_inferred = !read_bound(subrange, DW_AT_lower_bound, &bounds.first);
	int64_t last;
	if (!bounds.is_inferred && read_bound(subrange, DW_AT_upper_bound, &last) &&
	    last >= bounds.first)
		bounds.count = (uint64_t)last - bounds.first + 1;
	bounds.count = die__number(subrange, DW_AT_count, bounds.count);
	return bounds;
}

void type_name__put_count(uint64_t count, struct buffer *out)
{
	if (count)
		buffer__printf(out, "[%" PRIu64 "]", count);
	else
		buffer__printf(out, "[]");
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
	const char *const *marks = language__rules(die__language(type))->tag_marks;
	if (!name) {
		buffer__printf(out, "%s {...}", keyword);
	} else if (marks[0]) {
		buffer__printf(out, "%s%s%s", marks[0], name, marks[1]);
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

static void put_pointer(struct die_index *index, Dwarf_Die *type, int depth, struct buffer *out)
{
	enum language language = die__language(type);
	if (language == LANGUAGE_RUST && dwarf_diename(type)) {
		buffer__printf(out, "%s", dwarf_diename(type));
		return;
	}
	put_target(index, type, depth, out);
	if (language__rules(language)->pointer_mark)
		buffer__printf(out, "%s", language__rules(language)->pointer_mark);
	else
		buffer__printf(out, "%s%c", out->len && out->bytes[out->len - 1] == '*' ? "" : " ",
			       dwarf_tag(type) == DW_TAG_pointer_type ? '*' : '&');
}

static void put_name(struct die_index *index, Dwarf_Die *type, int depth, struct buffer *out)
{
	int tag = dwarf_tag(type);
	const char *name = dwarf_diename(type);
	if (name && language__rules(die__language(type))->has_whole_names) {
		buffer__printf(out, "%s", name);
		return;
	}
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
		put_pointer(index, type, depth, out);
		break;
	case DW_TAG_array_type:
		put_target(index, type, depth, out);
		die__for_each_child(subrange, type)
			type_name__put_count(subrange__bounds(subrange).count, out);
		break;
	case DW_TAG_string_type:
		buffer__printf(out, "character");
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
