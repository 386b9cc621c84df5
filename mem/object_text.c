#include "mem/object_text.h"

#include "common/resolve/naming/description.h"
#include "common/resolve/naming/spelling.h"

static struct data_object find_object(const struct profile *profile,
				      const struct mem_access *access)
{
	return object_index__find(profile->objects, access->thread->process, access->vaddr,
				  access->time_ns);
}

uint64_t object_text__value(const struct profile *profile, const struct mem_access *access)
{
	const struct place *data = &access->data;
	uint64_t place = data->symbol ? (uintptr_t)data->symbol
			 : data->map  ? (uintptr_t)data->map
				      : vaddr__is_kernel(access->vaddr);
	/* Only the recorder's notes can tell more than the symbol or the map. */
	if (!profile->has_notes)
		return place;
	struct data_object object = find_object(profile, access);
	uint64_t owner = object.kind == OBJECT_STACK ? (uintptr_t)object.owner : 0;
	return hash__pair(object.origin ? object.origin + owner : place, object.kind);
}

void object_text__put(const struct profile *profile, const struct mem_access *access,
		      struct buffer *out)
{
	struct symbolizer *symbolizer = object_index__symbolizer(profile->objects);
	struct call_chain chain = { .process = access->thread->process,
				    .time_ns = access->time_ns,
				    .ip = access->ip };
	struct data_object found = find_object(profile, access);
	/* A row stands for a whole stack. */
	found.frame = NULL;
	struct region region = symbolizer__find_region(symbolizer, found, access->vaddr, &chain);
	region__find_allocation(&region, symbolizer);

	struct arena *arena = symbolizer->arena;
	struct description description = {
		.region = &region,
		.name = region__name(&region, arena),
		.type = region.type ? spell__contents(arena, region.type) : NULL,
		.is_summary = true,
	};
	description__put(&description, arena, out);
}
