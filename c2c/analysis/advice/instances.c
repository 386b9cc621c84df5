#include "c2c/analysis/advice/instances.h"

#include <inttypes.h>

#include "c2c/analysis/advice/patches.h"

enum {
	MAX_ALIGNED_OBJECTS = 16
};

/* The user's type that the subject is, or that a library's node or shared block holds; or NULL. */
static const struct type *alignable_type(const struct subject *subject)
{
	const struct type *type = subject->placement ? subject->placement->type : NULL;
	if (!type || type__is_users(type))
		return type;
	const struct field_path *path = &subject->parts.items->path;
	return type->library ? field_path__users_type(path, path->steps.items) : NULL;
}

static bool is_variable(const struct subject *subject)
{
	return subject->region->name && subject__is_whole(subject);
}

/* The bytes before the only object in a small block, where a runtime keeps a count or a size. */
static uint64_t header_size(const struct subject *subject)
{
	const struct region *region = subject->region;
	if (region->found.kind != OBJECT_HEAP || !region->allocation || !subject->placement ||
	    subject__is_whole(subject))
		return 0;
	const struct placement *last = region->placements.items[0];
	vec__for_each(placement, &region->placements)
		last = (*placement)->offset > last->offset ? *placement : last;
	bool is_alone =
		region->placements.len == 1 ||
		(region->placements.len == 2 && !type__equals(region->placements.items[0]->type,
							      region->placements.items[1]->type));
	return is_alone && last->offset + last->size + last->type->align > region->found.size
		       ? last->offset
		       : 0;
}

static bool is_by_malloc(const struct subject *subject)
{
	const struct block_payload *block = subject->region->found.block;
	const struct allocation *allocation = subject->region->allocation;
	return allocation &&
	       (block->call == ALLOCATOR_MALLOC || block->call == ALLOCATOR_CALLOC ||
		block->call == ALLOCATOR_ALIGNED) &&
	       !allocation->wrapper && !allocation->by_library;
}

/* Aligning the type would move an object away from its header, or leave it misaligned behind it. */
static void separate(struct advisor *advisor, struct change *change)
{
	const struct subject *subject = change->subject;
	const struct editor *editor = subject__editor(subject);
	const struct type *type = header_size(subject) ? NULL : alignable_type(subject);
	bool fills_block = subject__is_whole(subject) || header_size(subject);
	if (is_variable(subject)) {
		if (change__can(change, align_variable))
			editor->align_variable(change);
	} else if (type && !(editor->align_blocks && fills_block && is_by_malloc(subject))) {
		if (advisor__first_time(advisor, type->plain))
			change__pad_type(change, type);
	} else if (!fills_block) {
		change__refuse(change, (struct spot){ 0 },
			       "the program places this data in memory by itself");
	} else if (change__can(change, align_blocks)) {
		editor->align_blocks(change);
	}
}

static const char *instance_name(struct advisor *advisor, const struct subject *subject)
{
	const struct allocation *allocation = subject->region->allocation;
	const char *what = subject->placement ? spell__contents(advisor->namer->arena,
								subject->placement->type)
					      : "block";
	if (is_variable(subject))
		return subject->region->name;
	if (allocation && allocation->caller &&
	    (subject__is_whole(subject) || header_size(subject)))
		return arena__printf(
			&advisor->namer->scratch, "the %s from %s", what,
			spell__short(advisor->namer->arena, allocation->caller->function));
	return arena__printf(&advisor->namer->scratch, "the %s", what);
}

/* Blocks in which only the header was touched have no type, but come from the same call. */
static bool is_header_of_another(const struct advisor *advisor, const struct subject *subject)
{
	vec__for_each(other, &advisor->survey->subjects) {
		if (*other != subject && (*other)->region->family == subject->region->family &&
		    (*other)->offset && !subject->offset && header_size(*other))
			return true;
	}
	return false;
}

static bool is_part_of(const struct cell *cell, const struct subject *subject)
{
	return cell__subject(cell) == subject ||
	       (header_size(subject) &&
		cell__subject(cell)->region->family == subject->region->family);
}

static bool will_fill_lines(const struct advisor *advisor, const struct cell *cell)
{
	const struct placement *placement = cell__subject(cell)->placement;
	return placement && hashmap__find(&advisor->aligned, (uintptr_t)placement->type->plain, 0);
}

/* A type that has been laid out anew already keeps its instances apart. */
static bool needs_advice(const struct advisor *advisor, const struct clashes *clashes,
			 const struct subject *subject)
{
	if (subject->placement && advisor__has_dealt_with(advisor, subject->placement->type->plain))
		return false;
	if (is_header_of_another(advisor, subject))
		return false;
	vec__for_each(clash, &clashes->all) {
		if (clash->kind == CLASH_INSTANCES && !will_fill_lines(advisor, clash->low) &&
		    !will_fill_lines(advisor, clash->high) &&
		    (is_part_of(clash->low, subject) || is_part_of(clash->high, subject)))
			return true;
	}
	return false;
}

struct subjects {
	const struct subject *items[MAX_ALIGNED_OBJECTS];
	size_t len;
};

static void explain_gaps(struct advisor *advisor, const struct subjects *subjects,
			 const char *names)
{
	const struct subject *first = subjects->items[0];
	if (subjects->len > 1)
		advisor__add(advisor, "pad-object", "Leave gaps around %s, which lie side by side.",
			     names);
	else if (first->nr_instances > 1)
		advisor__add(advisor, "pad-object",
			     "Leave gaps between the instances of %s, which lie side by side.",
			     names);
	else
		advisor__add(advisor, "pad-object", "Leave gaps between %s and the data beside it.",
			     names);
	enum remedy remedy =
		alignable_type(first) ? REMEDY_PART_OBJECTS : REMEDY_PART_LIBRARY_OBJECTS;
	advisor__add_remedy(advisor, first, is_variable(first) ? REMEDY_PART_STATICS : remedy, 0);
}

static void explain(struct advisor *advisor, const struct subjects *subjects)
{
	struct names names = { 0 };
	uint64_t header = 0;
	for (size_t i = 0; i < subjects->len; i++) {
		vec__push(&names.all, instance_name(advisor, subjects->items[i]));
		header = MAX(header, header_size(subjects->items[i]));
	}
	const char *joined = names__join(advisor, &names);
	bool variable = is_variable(subjects->items[0]);
	const char *kind = variable ? "align-variable" : "align-allocation";
	if (subject__editor(subjects->items[0])->cannot_align)
		explain_gaps(advisor, subjects, joined);
	else if (header)
		advisor__add(advisor, kind,
			     "Small blocks lie side by side, each with a header of %" PRIu64
			     " bytes before its object: %s. Give each whole block lines of its own "
			     "where it is allocated. Do not align the type, since the header would "
			     "leave it misaligned.",
			     header, joined);
	else if (subjects->len == 1 && subjects->items[0]->nr_instances == 1)
		advisor__add(advisor, kind,
			     "Give %s a line of its own, away from the data beside it.", joined);
	else if (subjects->len == 1)
		advisor__add(advisor, kind,
			     "Several instances of %s lie side by side. Start each on a line of "
			     "its own.",
			     joined);
	else
		advisor__add(advisor, kind,
			     "The %s put %s side by side. Start each on a line of its own.",
			     variable ? "compiler" : "allocator", joined);
}

/* Whether no clash is inside one block, where moving the blocks would not reach it. */
static bool is_between_blocks(const struct clashes *clashes)
{
	vec__for_each(clash, &clashes->all) {
		if (clash->low->part->touch->region == clash->high->part->touch->region)
			return false;
	}
	return true;
}

static void note_growth(struct advisor *advisor, const struct subjects *subjects)
{
	uint64_t before = 0;
	uint64_t after = 0;
	uint64_t count = 1;
	for (size_t i = 0; i < subjects->len; i++) {
		const struct subject *subject = subjects->items[i];
		uint64_t size =
			header_size(subject) ? subject->region->found.size : subject->object->size;
		before += size;
		after += ROUND_UP(size, advisor->spacing);
		count = i ? 0 : subject->nr_instances;
	}
	advisor__set_growth(advisor, before, after, count);
}

/* Gaps on both sides of all the other variables leave the last one alone too. */
static size_t count_to_separate(const struct subjects *subjects)
{
	bool gets_gaps = subject__editor(subjects->items[0])->cannot_align;
	for (size_t i = 0; i < subjects->len; i++)
		gets_gaps &= is_variable(subjects->items[i]);
	return subjects->len - (gets_gaps && subjects->len > 1);
}

void advise__instances(struct advisor *advisor, const struct clashes *clashes)
{
	struct subjects subjects = { 0 };
	vec__for_each(subject, &advisor->survey->subjects) {
		if (subjects.len < MAX_ALIGNED_OBJECTS && needs_advice(advisor, clashes, *subject))
			subjects.items[subjects.len++] = *subject;
	}
	if (!subjects.len)
		return;
	explain(advisor, &subjects);
	struct change change = advisor__start_change(advisor, subjects.items[0]);
	for (size_t i = 0; i < count_to_separate(&subjects); i++) {
		change.subject = subjects.items[i];
		separate(advisor, &change);
		if (is_between_blocks(clashes))
			advisor__list_blocks(advisor, subjects.items[i]);
	}
	advisor__finish_change(advisor, &change, header_size(subjects.items[0]) ? NULL : "each");
	note_growth(advisor, &subjects);
}
