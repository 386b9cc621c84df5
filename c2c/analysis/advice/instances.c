#include "c2c/analysis/advice/instances.h"

#include <inttypes.h>

#include "c2c/analysis/advice/patches.h"

enum {
	MAX_ALIGNED_OBJECTS = 16
};

/* The user's type that the object is, or that a library's node or shared block holds; or NULL. */
static const struct type *alignable_type(const struct hot_object *object)
{
	const struct type *type = object->placement ? object->placement->type : NULL;
	if (!type || type__is_users(type))
		return type;
	const struct field_path *path = &object->parts.items->path;
	return type->library ? field_path__users_type(path, path->steps.items) : NULL;
}

static bool is_variable(const struct hot_object *object)
{
	return object->region->name && hot_object__is_whole(object);
}

/* The bytes before the only object in a small block, where a runtime keeps a count or a size. */
static uint64_t header_size(const struct hot_object *object)
{
	const struct region *region = object->region;
	if (region->found.kind != OBJECT_HEAP || !region->allocation || !object->placement ||
	    hot_object__is_whole(object))
		return 0;
	const struct typed_region *typed = object->typed_region;
	const struct placement *last = typed->placements.items[0];
	vec__for_each(placement, &typed->placements)
		last = (*placement)->offset > last->offset ? *placement : last;
	bool is_alone =
		typed->placements.len == 1 ||
		(typed->placements.len == 2 &&
		 !type__equals(typed->placements.items[0]->type, typed->placements.items[1]->type));
	return is_alone && last->offset + last->size + last->type->align > region->found.size
		       ? last->offset
		       : 0;
}

static bool is_by_malloc(const struct hot_object *object)
{
	const struct block_payload *block = object->region->found.block;
	const struct allocation_site *allocation = object->region->allocation;
	return allocation &&
	       (block->call == ALLOCATOR_MALLOC || block->call == ALLOCATOR_CALLOC ||
		block->call == ALLOCATOR_ALIGNED) &&
	       !allocation->wrapper && !allocation->by_library;
}

/* Aligning the type would move an object away from its header, or leave it misaligned behind it. */
static void separate(struct advisor *advisor, struct change *change)
{
	const struct hot_object *object = change->object;
	const struct editor *editor = hot_object__editor(object);
	const struct type *type = header_size(object) ? NULL : alignable_type(object);
	bool fills_block = hot_object__is_whole(object) || header_size(object);
	if (is_variable(object)) {
		if (change__can(change, align_variable))
			editor->align_variable(change);
	} else if (type && !(editor->align_blocks && fills_block && is_by_malloc(object))) {
		if (advisor__first_time(advisor, type->plain))
			change__pad_type(change, type);
	} else if (!fills_block) {
		change__refuse(change, (struct source_loc){ 0 },
			       "the program places this data in memory by itself");
	} else if (change__can(change, align_blocks)) {
		editor->align_blocks(change);
	}
}

static const char *instance_name(struct advisor *advisor, const struct hot_object *object)
{
	const struct allocation_site *allocation = object->region->allocation;
	const char *what = object->placement
				   ? spell__contents(advisor->namer->arena, object->placement->type)
				   : "block";
	if (is_variable(object))
		return object->region->name;
	if (allocation && allocation->caller &&
	    (hot_object__is_whole(object) || header_size(object)))
		return arena__printf(
			&advisor->namer->scratch, "the %s from %s", what,
			spell__short(advisor->namer->arena, allocation->caller->function));
	return arena__printf(&advisor->namer->scratch, "the %s", what);
}

/* Blocks in which only the header was touched have no type, but come from the same call. */
static bool is_header_of_another(const struct advisor *advisor, const struct hot_object *object)
{
	vec__for_each(other, &advisor->attribution->objects) {
		if (*other != object &&
		    (*other)->region->object_key == object->region->object_key &&
		    (*other)->offset && !object->offset && header_size(*other))
			return true;
	}
	return false;
}

static bool is_part_of(const struct used_field *used, const struct hot_object *object)
{
	return used_field__object(used) == object ||
	       (header_size(object) &&
		used_field__object(used)->region->object_key == object->region->object_key);
}

static bool will_fill_lines(const struct advisor *advisor, const struct used_field *used)
{
	const struct placement *placement = used_field__object(used)->placement;
	return placement && hashmap__find(&advisor->aligned, (uintptr_t)placement->type->plain, 0);
}

/* A type that has been laid out anew already keeps its instances apart. */
static bool needs_advice(const struct advisor *advisor, const struct clashes *clashes,
			 const struct hot_object *object)
{
	if (object->placement && advisor__has_dealt_with(advisor, object->placement->type->plain))
		return false;
	if (is_header_of_another(advisor, object))
		return false;
	vec__for_each(clash, &clashes->all) {
		if (clash->kind == CLASH_INSTANCES && !will_fill_lines(advisor, clash->low) &&
		    !will_fill_lines(advisor, clash->high) &&
		    (is_part_of(clash->low, object) || is_part_of(clash->high, object)))
			return true;
	}
	return false;
}

struct hot_objects {
	const struct hot_object *items[MAX_ALIGNED_OBJECTS];
	size_t len;
};

static void explain_gaps(struct advisor *advisor, const struct hot_objects *objects,
			 const char *names)
{
	const struct hot_object *first = objects->items[0];
	if (objects->len > 1)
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
		alignable_type(first) ? REMEDY_SEPARATE_OBJECTS : REMEDY_SEPARATE_LIBRARY_OBJECTS;
	advisor__add_remedy(advisor, first, is_variable(first) ? REMEDY_SEPARATE_STATICS : remedy,
			    0);
}

static void explain(struct advisor *advisor, const struct hot_objects *objects)
{
	struct name_list names = { 0 };
	uint64_t header = 0;
	for (size_t i = 0; i < objects->len; i++) {
		vec__push(&names.all, instance_name(advisor, objects->items[i]));
		header = MAX(header, header_size(objects->items[i]));
	}
	const char *joined = name_list__join(advisor, &names);
	bool variable = is_variable(objects->items[0]);
	const char *kind = variable ? "align-variable" : "align-allocation";
	if (hot_object__editor(objects->items[0])->cannot_align)
		explain_gaps(advisor, objects, joined);
	else if (header)
		advisor__add(advisor, kind,
			     "Small blocks lie side by side, each with a header of %" PRIu64
			     " bytes before its object: %s. Give each whole block lines of its own "
			     "where it is allocated. Do not align the type, since the header would "
			     "leave it misaligned.",
			     header, joined);
	else if (objects->len == 1 && objects->items[0]->nr_instances == 1)
		advisor__add(advisor, kind,
			     "Give %s a line of its own, away from the data beside it.", joined);
	else if (objects->len == 1)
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
		if (clash->low->part->ref->region == clash->high->part->ref->region)
			return false;
	}
	return true;
}

static void note_growth(struct advisor *advisor, const struct hot_objects *objects)
{
	uint64_t before = 0;
	uint64_t after = 0;
	uint64_t count = 1;
	for (size_t i = 0; i < objects->len; i++) {
		const struct hot_object *object = objects->items[i];
		uint64_t size =
			header_size(object) ? object->region->found.size : object->reported->size;
		before += size;
		after += ROUND_UP(size, advisor->spacing);
		count = i ? 0 : object->nr_instances;
	}
	advisor__set_growth(advisor, before, after, count);
}

/* Gaps on both sides of all the other variables leave the last one alone too. */
static size_t count_to_separate(const struct hot_objects *objects)
{
	bool gets_gaps = hot_object__editor(objects->items[0])->cannot_align;
	for (size_t i = 0; i < objects->len; i++)
		gets_gaps &= is_variable(objects->items[i]);
	return objects->len - (gets_gaps && objects->len > 1);
}

void advise__instances(struct advisor *advisor, const struct clashes *clashes)
{
	struct hot_objects objects = { 0 };
	vec__for_each(object, &advisor->attribution->objects) {
		if (objects.len < MAX_ALIGNED_OBJECTS && needs_advice(advisor, clashes, *object))
			objects.items[objects.len++] = *object;
	}
	if (!objects.len)
		return;
	explain(advisor, &objects);
	struct change change = advisor__start_change(advisor, objects.items[0]);
	for (size_t i = 0; i < count_to_separate(&objects); i++) {
		change.object = objects.items[i];
		separate(advisor, &change);
		if (is_between_blocks(clashes))
			advisor__list_blocks(advisor, objects.items[i]);
	}
	advisor__finish_change(advisor, &change, header_size(objects.items[0]) ? NULL : "each");
	note_growth(advisor, &objects);
}
