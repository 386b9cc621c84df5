#include "c2c/analysis/naming/attribution.h"

void attribution__exit(struct attribution *attribution)
{
	vec__for_each(typed, &attribution->regions) {
		vec__exit(&(*typed)->refs);
		vec__exit(&(*typed)->placements);
	}
	vec__for_each(object, &attribution->objects)
		vec__exit(&(*object)->parts);
	vec__exit(&attribution->regions);
	vec__exit(&attribution->objects);
}

const struct use *hot_object__busiest_use(const struct hot_object *object)
{
	const struct use *busiest = object->parts.items->ref->use;
	vec__for_each(part, &object->parts) {
		if (part->ref->use->samples > busiest->samples)
			busiest = part->ref->use;
	}
	return busiest;
}

enum language hot_object__language(const struct hot_object *object)
{
	if (object->placement && object->placement->type->language != LANGUAGE_UNSTATED)
		return object->placement->type->language;
	return hot_object__busiest_use(object)->code->own->language;
}

bool hot_object__has_nil_check(const struct hot_object *object)
{
	vec__for_each(part, &object->parts) {
		if (ref_part__is_nil_check(part))
			return true;
	}
	return false;
}

bool hot_object__is_whole(const struct hot_object *object)
{
	const struct typed_region *typed = object->typed_region;
	const struct placement *placement = object->placement;
	uint64_t size = object->region->found.size;
	if (!placement)
		return true;
	if (!size || placement != typed->placements.items[0])
		return false;
	/* What `new[]` puts in front of its elements does not count. */
	if (placement->offset + placement->size >= size)
		return !placement->offset || placement->type->kind == TYPE_ARRAY;
	return !placement->offset && typed->placements.len == 1 && !placement->type->library;
}
