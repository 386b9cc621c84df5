#include "common/resolve/naming/description.h"

#include <inttypes.h>

#include "common/base/text.h"
#include "common/resolve/naming/spelling.h"
#include "common/resolve/runtime_names.h"

/* "pool.c:40", or NULL. */
static const char *position_of(struct arena *arena, const struct source_frame *frame)
{
	if (!frame->file || !frame->line)
		return NULL;
	return arena__printf(arena, "%s:%" PRIu32, basename(frame->file), frame->line);
}

static void put_frame(struct arena *arena, const struct source_frame *frame, struct buffer *out)
{
	const char *position = position_of(arena, frame);
	buffer__printf(out, "%s", spell__short(arena, frame->function));
	if (position)
		buffer__printf(out, " (%s)", position);
}

static void put_origin(struct arena *arena, const struct allocation_site *allocation,
		       struct buffer *out)
{
	if (!allocation || !allocation->caller)
		return;
	buffer__printf(out, ", from ");
	put_frame(arena, allocation->caller, out);
	if (allocation->wrapper)
		buffer__printf(out, " through %s",
			       spell__short(arena, allocation->wrapper->function));
	if (allocation->user) {
		buffer__printf(out, " in ");
		put_frame(arena, allocation->user, out);
	}
}

static void put_variable(struct arena *arena, const struct region *region, const char *type,
			 struct buffer *out)
{
	const char *position = position_of(arena, &region->declared);
	struct dso *dso = region->found.kind == OBJECT_STACK ? NULL : region->found.place.dso;
	buffer__printf(out, "%s", spell__short(arena, region->name));
	if (type && position)
		buffer__printf(out, " (%s, %s)", type, position);
	else if (type || position)
		buffer__printf(out, " (%s)", type ?: position);
	else if (dso)
		buffer__printf(out, " (%s)", dso__name(dso));
}

/* The file behind a mapping, or NULL if the kernel made it up for memory that has none. */
static const char *mapped_path(const struct region *region)
{
	const struct map *map = region->found.place.map;
	if (region->found.kind != OBJECT_MAPPING || !map || !map->name || map->name[0] != '/' ||
	    text__starts_with(map->name, "//anon") || text__starts_with(map->name, "/SYSV") ||
	    text__starts_with(map->name, "/dev/zero"))
		return NULL;
	return map->name;
}

static const char *tidy_path(struct arena *arena, const char *path)
{
	const char *deleted = strstr(path, " (deleted)");
	if (text__starts_with(path, "/memfd:"))
		path++;
	return arena__printf(arena, "%.*s",
			     (int)(deleted ? (size_t)(deleted - path) : strlen(path)), path);
}

const char *region__name(const struct region *region, struct arena *arena)
{
	if (region->name)
		return arena__strdup(arena, region->name);
	return mapped_path(region) ? tidy_path(arena, mapped_path(region)) : NULL;
}

static void put_mapping(struct arena *arena, const struct description *description,
			struct buffer *out)
{
	const struct region *region = description->region;
	const char *type = description->type;
	if (type)
		buffer__printf(out, "%s in ", type);
	if (!description->name)
		buffer__printf(out, region->shared ? "shared memory" : "mapped memory");
	else
		buffer__printf(out, "%s%s", region->shared ? "shared " : "", description->name);
	put_origin(arena, region->allocation, out);
}

static void put_block(struct arena *arena, const struct description *description,
		      struct buffer *out)
{
	const struct region *region = description->region;
	const char *type = description->type;
	const char *heap = region->found.kind == OBJECT_KERNEL ? "kernel heap" : "heap";
	const struct class_layout *layout = region->found.layout;
	if (layout && layout->flags & LAYOUT_STATICS)
		buffer__printf(out, "the static fields of %s", type);
	else if (type && description->name)
		buffer__printf(out, "%s (%s %s)", spell__short(arena, description->name), heap,
			       type);
	else if (type)
		buffer__printf(out, "%s %s", heap, type);
	else if (description->is_summary)
		buffer__printf(out, "%s block", heap);
	else
		buffer__printf(out, "%s block of %" PRIu64 " bytes", heap, region->found.size);
	put_origin(arena, region->allocation, out);
}

static void put_stack(struct arena *arena, const struct region *region, struct buffer *out)
{
	const struct thread *owner = region->found.owner;
	if (region->function)
		buffer__printf(out, "the stack frame of %s", spell__short(arena, region->function));
	else
		buffer__printf(out, "the stack");
	const char *joint = region->function ? " in" : " of";
	if (!owner || owner->tid == owner->process->pid)
		buffer__printf(out, "%s", region->function ? "" : " of the main thread");
	else
		buffer__printf(out, "%s thread %" PRId32, joint, owner->tid);
}

static void put_static_data(const struct description *description, struct buffer *out)
{
	const struct place *place = &description->region->found.place;
	const char *binary = dso__name(place->dso);
	uint64_t address;
	if (description->is_summary)
		buffer__printf(out, "static data of %s", binary);
	else if (map__to_elf(place->map, description->vaddr, &address))
		buffer__printf(out, "static data at %s+0x%" PRIx64, binary, address);
	else
		buffer__printf(out, "static data of %s at 0x%" PRIx64, binary, description->vaddr);
}

static void put_memory(const struct description *description, struct buffer *out)
{
	enum object_kind kind = description->region->found.kind;
	if (kind != OBJECT_UNKNOWN || description->is_summary)
		buffer__printf(out, "%s ",
			       kind == OBJECT_MAPPING ? "anonymous" : object_kind__key(kind));
	buffer__printf(out, "memory");
	if (!description->is_summary)
		buffer__printf(out, " at 0x%" PRIx64, description->vaddr);
}

static void put_nameless(struct arena *arena, const struct description *description,
			 struct buffer *out)
{
	enum object_kind kind = description->region->found.kind;
	if (kind == OBJECT_STACK)
		put_stack(arena, description->region, out);
	else if (kind == OBJECT_TLS)
		buffer__printf(out, "thread-local memory");
	else if (kind == OBJECT_GLOBAL)
		put_static_data(description, out);
	else
		put_memory(description, out);
}

void description__put(const struct description *description, struct arena *arena,
		      struct buffer *out)
{
	const struct region *region = description->region;
	const struct data_object *found = &region->found;
	if (region->name) {
		buffer__printf(out, "%s", found->kind == OBJECT_TLS ? "thread-local " : "");
		put_variable(arena, region, description->type, out);
		if (found->kind == OBJECT_STACK) {
			buffer__printf(out, " in ");
			put_stack(arena, region, out);
		}
	} else if (found->kind == OBJECT_MAPPING &&
		   (found->block || region->shared || description->name)) {
		put_mapping(arena, description, out);
	} else if (found->block) {
		put_block(arena, description, out);
	} else {
		put_nameless(arena, description, out);
	}
}
