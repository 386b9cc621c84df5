#include "c2c/analysis/naming/describe.h"

#include <inttypes.h>

#include "common/resolve/naming/description.h"

static const char *describe(struct namer *namer, const struct hot_object *object)
{
	struct description description = { .region = object->region,
					   .name = object->reported->name,
					   .vaddr = object->reported->vaddr };
	AUTO_BUFFER text = { 0 };
	const char *type =
		object->placement ? spell__contents(namer->arena, object->placement->type) : NULL;
	if (hot_object__is_whole(object)) {
		description.type = type;
	} else {
		buffer__printf(&text, "%s ", type);
		if (object->region->found.size && object->nr_instances == 1)
			buffer__printf(&text, "at offset 0x%" PRIx64 " ", object->offset);
		buffer__printf(&text, "in ");
	}
	description__put(&description, namer->arena, &text);
	if (object->nr_instances > 1)
		buffer__printf(&text, ", %zu of them", object->nr_instances);
	return arena__strdup(namer->arena, buffer__text(&text));
}

static const char *name_by_holder(struct namer *namer, const struct array_holder *holder)
{
	if (holder->variable)
		return arena__strdup(namer->arena, spell__symbol(namer->arena, holder->variable));
	if (!holder->member || !holder->member->name)
		return NULL;
	const struct type *owner = holder->owner;
	const char *outer =
		type__rules(owner)->tag_marks[0] ? owner->tag : spell__type(namer->arena, owner);
	return arena__printf(namer->arena, "%s%s%s", outer ?: "", type__rules(owner)->member_mark,
			     holder->member->name);
}

void hot_object__describe(struct namer *namer, struct hot_object *object)
{
	const struct region *region = object->region;
	const struct placement *placement = object->placement;
	struct object *reported = object->reported;
	bool whole = hot_object__is_whole(object);
	reported->kind = region->found.kind;
	reported->vaddr = region->found.vaddr + object->offset;
	reported->size = whole ? region->found.size : placement->type->size;
	reported->declared = region->declared;
	reported->name = region__name(region, namer->arena);
	if (!reported->name && whole && placement && placement->type->kind == TYPE_ARRAY)
		reported->name = name_by_holder(namer, &object->typed_region->array_holder);
	if (placement) {
		reported->type = arena__strdup(namer->arena, placement->type->name);
		const struct type *type = type__without_arrays(placement->type);
		if (!region->name && !type->library)
			reported->declared = type->declared;
	}
	if (region->allocation)
		reported->allocated_by = region->allocation->frames;
	reported->description = describe(namer, object);
}
