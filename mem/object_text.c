#include "mem/object_text.h"

#include <inttypes.h>

#include "common/resolve/dwarf/debuginfo.h"
#include "common/resolve/runtime_names.h"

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

/* Returns false, and puts nothing, if the call lies in a library or was inlined from one. */
static bool put_own_call(const struct place *place, uint64_t call, struct buffer *out)
{
	if (!place->dso || dso__is_system(place->dso))
		return false;
	uint64_t address;
	struct source_frames frames = { 0 };
	if (map__to_elf(place->map, call, &address))
		frames = dso__find_source(place->dso, address);
	const struct source_frame *own = NULL;
	vec__for_each(frame, &frames)
		if (!own && !frame->system)
			own = frame;
	if (frames.len && !own)
		return false;

	if (own && own->function)
		buffer__printf(out, " from %s", own->function);
	else
		buffer__printf(out, " from %s+0x%" PRIx64, dso__name(place->dso),
			       map__relative_address(place->map, call));
	if (own && own->file)
		buffer__printf(out, " (%s:%" PRIu32 ")", basename(own->file), own->line);
	return true;
}

static void put_allocation(const struct profile *profile, const struct process *process,
			   const struct block_payload *block, struct buffer *out)
{
	for (size_t i = 0; i < block->nr_frames; i++) {
		uint64_t call = block->frames[i] - 1;
		struct place place =
			machine__find_place(profile->machine, process, call, block->allocated_ns);
		if (put_own_call(&place, call, out))
			return;
	}
}

void object_text__put(const struct profile *profile, const struct mem_access *access,
		      struct buffer *out)
{
	struct data_object object = find_object(profile, access);
	const struct place *place = &object.place;
	const struct symbol *symbol = place->symbol;
	if (object.kind == OBJECT_TLS && place->dso)
		symbol = dso__find_tls_symbol(place->dso, object.tls_offset);

	bool anonymous = place->map && place->map->kind == MAP_KIND_ANONYMOUS;
	if (object.kind == OBJECT_MAPPING && anonymous && !object.block) {
		buffer__printf(out, "anonymous memory");
		return;
	}
	buffer__printf(out, "%s", object_kind__key(object.kind));
	if (object.layout)
		buffer__printf(out, " %s", object.layout->name);
	else if (object.block)
		put_allocation(profile, access->thread->process, object.block, out);
	else if (symbol)
		buffer__printf(out, " %s", symbol__name(symbol));
	else if (object.kind == OBJECT_STACK && object.owner)
		buffer__printf(out, " of %d:%s", object.owner->tid, object.owner->name);
	else if (anonymous && object.kind == OBJECT_GLOBAL) /* the zero-filled end of a binary */
		buffer__printf(out, " in %s", dso__name(place->dso));
	else if (place->map && !anonymous && place->map->kind != MAP_KIND_HEAP &&
		 place->map->kind != MAP_KIND_STACK)
		buffer__printf(out, " in %s", place__object_name(place));
}
