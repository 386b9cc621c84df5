/* Advice for members of one struct that clash. */
#include <inttypes.h>

#include "c2c/analysis/advice/edits.h"
#include "c2c/analysis/advice/false_sharing.h"

enum {
	/* Beyond this many boundaries in a struct, sorting its fields is the better change. */
	MAX_BOUNDARIES = 2,
	MAX_EXPLAINED = 256,
};

/* A cell's name within the struct that `step` leads out of. */
static const char *name_in(struct advisor *advisor, const struct cell *cell,
			   const struct step *step)
{
	struct field_path rest = cell->part->path;
	size_t skipped = step - rest.steps.items;
	rest.steps.items += skipped;
	rest.steps.len -= skipped;
	AUTO_BUFFER text = { 0 };
	field_path__put(&rest, 0, &text);
	return text.len ? arena__strdup(&advisor->namer->scratch, buffer__text(&text))
			: advisor__cell_name(advisor, cell);
}

static bool parts_in(const struct clash *clash, const struct type *owner)
{
	return clash->kind == CLASH_MEMBERS && clash->low_step->owner->plain == owner->plain;
}

/* Marks the fewest members that must start a line for every clash in `owner` to span one. */
static size_t choose_boundaries(const struct clashes *clashes, const struct type *owner,
				bool *starts)
{
	const struct member *members = owner->members.items;
	AUTO_FREE size_t *nearest = xcalloc(owner->members.len, sizeof(*nearest));
	vec__for_each(clash, &clashes->all) {
		if (!parts_in(clash, owner))
			continue;
		size_t high = clash->high_step->member - members;
		nearest[high] = MAX(nearest[high], (size_t)(clash->low_step->member - members) + 1);
	}
	size_t count = 0;
	for (size_t i = 0, group = 0; i < owner->members.len; i++) {
		starts[i] = nearest[i] > group;
		if (starts[i]) {
			group = i;
			count++;
		}
	}
	return count;
}

/* In Rust it is the member's type that is aligned, so every member of that type grows. */
static bool is_padded(const struct type *owner, const bool *starts, const struct member *member)
{
	for (size_t i = 0; owner->language == LANGUAGE_RUST && i < owner->members.len; i++) {
		const struct member *aligned = &owner->members.items[i];
		if (starts[i] &&
		    (aligned == member ||
		     (type__is_users(member->type) && aligned->type->plain == member->type->plain)))
			return true;
	}
	return false;
}

static uint64_t size_with_boundaries(const struct type *owner, const bool *starts, uint64_t spacing)
{
	uint64_t end = 0;
	uint64_t old_end = 0;
	for (size_t i = 0; i < owner->members.len; i++) {
		const struct member *member = &owner->members.items[i];
		bool padded = is_padded(owner, starts, member);
		uint64_t offset = member->offset + (end - old_end);
		if (starts[i] || padded)
			offset = ROUND_UP(end, MAX(spacing, member->align));
		else if (end != old_end && !member->bit_field)
			offset = ROUND_UP(end, member->align);
		end = offset + (padded ? ROUND_UP(member->size, spacing) : member->size);
		old_end = member->offset + member->size;
	}
	return ROUND_UP(end, MAX(spacing, owner->align));
}

static const char *member_name(struct advisor *advisor, const struct member *member)
{
	return member->name ?: spell__type(advisor->namer->arena, member->type);
}

static void separate_from_library(struct advisor *advisor, const struct clash *clash)
{
	const struct subject *subject = cell__subject(clash->high);
	const struct type *value =
		field_path__users_type(&clash->high->part->path, clash->high_step);
	const char *low = advisor__cell_name(advisor, clash->low);
	const char *high = advisor__cell_name(advisor, clash->high);
	const char *owner = spell__type(advisor->namer->arena, clash->low_step->owner);
	if (!value) {
		advisor__add(advisor, "separate-fields",
			     "%s and %s are parts of one %s, whose layout is the library's. Keep "
			     "them in separate objects, each aligned to %" PRIu32 " bytes.",
			     low, high, owner, advisor->spacing);
		return;
	}
	advisor__add(advisor, "align-type", "Align %s, so that %s no longer shares a line with %s.",
		     spell__type(advisor->namer->arena, value), high, low);
	edits__align_type(advisor, subject, value);
	advisor__set_growth(advisor, value->size, ROUND_UP(value->size, advisor->spacing));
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

static void explain_members(struct advisor *advisor, const struct clashes *clashes,
			    const struct type *owner, const char *moved, size_t nr_boundaries)
{
	struct names read = { 0 };
	struct names written = { 0 };
	for (size_t i = 0; i < MIN(clashes->all.len, MAX_EXPLAINED); i++) {
		const struct clash *clash = &clashes->all.items[i];
		if (!parts_in(clash, owner))
			continue;
		struct names *low = is_written(clashes, clash->low_step->member) ? &written : &read;
		struct names *high =
			is_written(clashes, clash->high_step->member) ? &written : &read;
		vec__push(&low->all, name_in(advisor, clash->low, clash->low_step));
		vec__push(&high->all, name_in(advisor, clash->high, clash->high_step));
	}
	const char *change =
		arena__printf(&advisor->namer->scratch, "In %s, start %s%s on a new line.",
			      type__is_anonymous(owner) ? "their struct"
							: spell__type(advisor->namer->arena, owner),
			      nr_boundaries > 1 ? "each of " : "", moved);
	const char *remark = "";
	if (nr_boundaries > MAX_BOUNDARIES)
		remark = " It grows less if you first group its fields by the thread that writes "
			 "them, and align only the first of each group.";
	bool read_mostly = read.all.len;
	const char *readers = names__join(advisor, &read);
	const char *writers = names__join(advisor, &written);
	if (read_mostly)
		advisor__add(advisor, "separate-read-mostly",
			     "Keep what is only read (%s) away from what is written (%s). %s%s",
			     readers, writers, change, remark);
	else
		advisor__add(advisor, "align-field", "Different threads write %s. %s%s", writers,
			     change, remark);
}

void advise__members(struct advisor *advisor, const struct clashes *clashes,
		     const struct clash *clash)
{
	const struct type *owner = clash->low_step->owner;
	const struct subject *subject = cell__subject(clash->high);
	if (!advisor__first_time(advisor, owner->plain))
		return;
	if (owner->library) {
		separate_from_library(advisor, clash);
		return;
	}
	AUTO_FREE bool *starts = xcalloc(owner->members.len, sizeof(*starts));
	size_t nr_boundaries = choose_boundaries(clashes, owner, starts);
	struct names moved = { 0 };
	for (size_t i = 0; i < owner->members.len; i++) {
		if (starts[i])
			vec__push(&moved.all, member_name(advisor, &owner->members.items[i]));
	}
	explain_members(advisor, clashes, owner, names__join(advisor, &moved), nr_boundaries);
	for (size_t i = 0; i < owner->members.len; i++) {
		if (starts[i])
			edits__align_member(advisor, subject, owner, &owner->members.items[i]);
	}
	edits__align_holders(advisor, clash->high->part, owner);
	advisor__set_growth(advisor, owner->size,
			    size_with_boundaries(owner, starts, advisor->spacing));
}
