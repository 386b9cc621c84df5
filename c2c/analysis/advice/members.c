#include "c2c/analysis/advice/members.h"

#include <inttypes.h>

#include "c2c/analysis/advice/interference.h"
#include "c2c/analysis/advice/patches.h"

enum {
	MAX_EXPLAINED = 256
};

/* A field's name within the struct that `step` leads out of. */
static const char *name_in(struct advisor *advisor, const struct used_field *used,
			   const struct step *step)
{
	if (ref_part__is_nil_check(used->part))
		return "the byte of a nil check";
	struct field_path rest = used->part->path;
	size_t skipped = step - rest.steps.items;
	rest.steps.items += skipped;
	rest.steps.len -= skipped;
	AUTO_BUFFER text = { 0 };
	field_path__put(&rest, 0, &text);
	return text.len ? arena__strdup(&advisor->namer->scratch, buffer__text(&text))
			: used_field__name(advisor, used);
}

static const char *member_name(struct advisor *advisor, const struct member *member)
{
	return member->name ?: spell__type(advisor->namer->arena, member->type);
}

static void separate_from_library(struct advisor *advisor, const struct clash *clash)
{
	const struct hot_object *object = used_field__object(clash->high);
	const struct type *value =
		field_path__users_type(&clash->high->part->path, clash->high_step);
	const char *low = used_field__name(advisor, clash->low);
	const char *high = used_field__name(advisor, clash->high);
	const char *owner = spell__type(advisor->namer->arena, clash->low_step->owner);
	if (clash->low_step->member->header && clash->high_step->type->kind == TYPE_ARRAY) {
		advisor__add(advisor, "separate-read-mostly",
			     "Keep %s away from the %s of its array.", high, low);
		advisor__add_remedy(advisor, object, REMEDY_SPREAD_ELEMENTS,
				    clash->high_step->type->element->size);
		return;
	}
	if (!value) {
		advisor__add(advisor, "separate-fields",
			     "%s and %s are parts of one %s, whose layout is the library's. Keep "
			     "them in separate objects, at least %" PRIu32 " bytes apart.",
			     low, high, owner, advisor->spacing);
		return;
	}
	advisor__add(advisor, "align-type", "Align %s, so that %s no longer shares a line with %s.",
		     spell__type(advisor->namer->arena, value), high, low);
	/* A gap at its end would leave its start beside the library's data. */
	struct change change = advisor__start_change(advisor, object);
	struct planned_layout layout = change__pad_type(&change, value);
	if (layout.method == LAYOUT_PADDED)
		change__refuse(&change, (struct source_loc){ 0 },
			       "its allocator would ignore an alignment");
	advisor__finish_change(advisor, &change, "the type");
	advisor__set_growth(advisor, value->size, ROUND_UP(value->size, advisor->spacing),
			    object->nr_instances);
}

static bool is_written(const struct clashes *clashes, const struct member *member)
{
	vec__for_each(clash, &clashes->all) {
		if (clash->kind == CLASH_MEMBERS &&
		    ((clash->low_step->member == member && clash->low->writers.len) ||
		     (clash->high_step->member == member && clash->high->writers.len)))
			return true;
	}
	return false;
}

static const char *describe_layout(struct advisor *advisor, const struct type *owner,
				   const struct planned_layout *layout, bool cannot_align)
{
	struct name_list apart = { 0 };
	struct name_list moved = { 0 };
	vec__for_each(placed, &layout->members) {
		if (placed->apart)
			vec__push(&apart.all, member_name(advisor, placed->member));
		if (placed->moved)
			vec__push(&moved.all, member_name(advisor, placed->member));
	}
	const char *type = advisor__type_name(advisor, owner, "their struct");
	const char *each = apart.all.len > 1 ? "each of " : "";
	const char *set_apart = name_list__join(advisor, &apart);
	const char *sorted = name_list__join(advisor, &moved);
	if (!layout->type)
		return advisor__printf(advisor, "In %s, put them on different lines.", type);
	if (!set_apart[0] && cannot_align)
		return advisor__printf(advisor, "Add a gap to %s.", type);
	if (!set_apart[0])
		return advisor__printf(advisor, "Start %s on a line.", type);
	if (cannot_align)
		return advisor__printf(advisor, "In %s, leave a gap before %s%s.", type, each,
				       set_apart);
	if (layout->method == LAYOUT_PADDED)
		return advisor__printf(advisor,
				       "In %s, leave a gap before %s%s, since not every allocation "
				       "would keep an alignment.",
				       type, each, set_apart);
	if (layout->method == LAYOUT_WRAPPED)
		return advisor__printf(advisor, "In %s, give %s%s a line of its own.", type, each,
				       set_apart);
	if (layout->method == LAYOUT_GROUPED)
		return advisor__printf(advisor,
				       "In %s, group the fields by the thread that writes them: "
				       "move %s to the end, and start %s%s on a new line.",
				       type, sorted, each, set_apart);
	return advisor__printf(advisor, "In %s, start %s%s on a new line.", type, each, set_apart);
}

static void explain_members(struct advisor *advisor, const struct clashes *clashes,
			    const struct type *owner, const char *change)
{
	struct name_list read = { 0 };
	struct name_list written = { 0 };
	for (size_t i = 0; i < MIN(clashes->all.len, MAX_EXPLAINED); i++) {
		const struct clash *clash = &clashes->all.items[i];
		if (!clash__is_between_members_of(clash, owner))
			continue;
		struct name_list *low =
			is_written(clashes, clash->low_step->member) ? &written : &read;
		struct name_list *high =
			is_written(clashes, clash->high_step->member) ? &written : &read;
		vec__push(&low->all, name_in(advisor, clash->low, clash->low_step));
		vec__push(&high->all, name_in(advisor, clash->high, clash->high_step));
	}
	bool read_mostly = read.all.len;
	const char *readers = name_list__join(advisor, &read);
	const char *writers = name_list__join(advisor, &written);
	if (read_mostly)
		advisor__add(advisor, "separate-read-mostly",
			     "Keep what is only read (%s) away from what is written (%s). %s",
			     readers, writers, change);
	else
		advisor__add(advisor, "align-field", "Different threads write %s. %s", writers,
			     change);
}

void advise__members(struct advisor *advisor, const struct clashes *clashes,
		     const struct clash *clash)
{
	const struct type *owner = clash->low_step->owner;
	const struct hot_object *object = used_field__object(clash->high);
	if (!advisor__first_time(advisor, owner->plain))
		return;
	if (owner->library) {
		separate_from_library(advisor, clash);
		return;
	}
	struct layout_problem problem = interference__find(advisor, clashes, owner);
	struct change change = advisor__start_change(advisor, object);
	struct planned_layout layout = change__lay_out(&change, &problem);
	vec__exit(&problem.interferences);
	if (layout.align >= advisor->spacing)
		hashmap__findnew(&advisor->aligned, (uintptr_t)owner->plain, 0);
	explain_members(
		advisor, clashes, owner,
		describe_layout(advisor, owner, &layout, hot_object__editor(object)->cannot_align));
	const struct class_layout *class = object->region->found.layout;
	advisor__add_remedy(advisor, object,
			    class && class->flags & LAYOUT_STATICS ? REMEDY_SEPARATE_STATICS
								   : REMEDY_SEPARATE_MEMBERS,
			    0);
	advisor__finish_change(advisor, &change, "the field");
	advisor__set_growth(advisor, owner->size, layout.size,
			    used_field__count_owners(clash->high, clash->high_step));
}
