/* The words for an object. */
#include <inttypes.h>

#include "c2c/analysis/naming/attribution.h"
#include "common/base/text.h"

const char *namer__position(struct namer *namer, const struct source_frame *frame)
{
	if (!frame->file || !frame->line)
		return NULL;
	return arena__printf(namer->arena, "%s:%" PRIu32, basename(frame->file), frame->line);
}

static void put_frame(struct namer *namer, const struct source_frame *frame, struct buffer *out)
{
	const char *position = namer__position(namer, frame);
	buffer__printf(out, "%s", spell__short(namer->arena, frame->function));
	if (position)
		buffer__printf(out, " (%s)", position);
}

static void put_origin(struct namer *namer, const struct allocation_site *allocation,
		       struct buffer *out)
{
	if (!allocation || !allocation->caller)
		return;
	buffer__printf(out, ", from ");
	put_frame(namer, allocation->caller, out);
	if (allocation->wrapper)
		buffer__printf(out, " through %s",
			       spell__short(namer->arena, allocation->wrapper->function));
	if (allocation->user) {
		buffer__printf(out, " in ");
		put_frame(namer, allocation->user, out);
	}
}

static void put_variable(struct namer *namer, const struct region *region, const char *type,
			 struct buffer *out)
{
	const char *position = namer__position(namer, &region->declared);
	struct dso *dso = region->found.kind == OBJECT_STACK ? NULL : region->found.place.dso;
	buffer__printf(out, "%s", spell__short(namer->arena, region->name));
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

static const char *tidy_path(struct namer *namer, const char *path)
{
	const char *deleted = strstr(path, " (deleted)");
	if (text__starts_with(path, "/memfd:"))
		path++;
	return arena__printf(namer->arena, "%.*s",
			     (int)(deleted ? (size_t)(deleted - path) : strlen(path)), path);
}

static void put_mapping(struct namer *namer, const struct hot_object *object, const char *type,
			struct buffer *out)
{
	const struct region *region = object->region;
	if (type)
		buffer__printf(out, "%s in ", type);
	if (!object->reported->name)
		buffer__printf(out, region->shared ? "shared memory" : "mapped memory");
	else
		buffer__printf(out, "%s%s", region->shared ? "shared " : "",
			       object->reported->name);
	put_origin(namer, region->allocation, out);
}

static void put_block(struct namer *namer, const struct hot_object *object, const char *type,
		      struct buffer *out)
{
	const struct region *region = object->region;
	const char *heap = region->found.kind == OBJECT_KERNEL ? "kernel heap" : "heap";
	const struct class_layout *layout = region->found.layout;
	if (layout && layout->flags & LAYOUT_STATICS)
		buffer__printf(out, "the static fields of %s", type);
	else if (type && object->reported->name)
		buffer__printf(out, "%s (%s %s)",
			       spell__short(namer->arena, object->reported->name), heap, type);
	else if (type)
		buffer__printf(out, "%s %s", heap, type);
	else
		buffer__printf(out, "%s block of %" PRIu64 " bytes", heap, region->found.size);
	put_origin(namer, region->allocation, out);
}

static void put_stack(struct namer *namer, const struct region *region, struct buffer *out)
{
	const struct thread *owner = region->found.owner;
	if (region->function)
		buffer__printf(out, "the stack frame of %s",
			       spell__short(namer->arena, region->function));
	else
		buffer__printf(out, "the stack");
	const char *joint = region->function ? " in" : " of";
	if (!owner || owner->tid == owner->process->pid)
		buffer__printf(out, "%s", region->function ? "" : " of the main thread");
	else
		buffer__printf(out, "%s thread %" PRId32, joint, owner->tid);
}

static void put_nameless(struct namer *namer, const struct hot_object *object, struct buffer *out)
{
	const struct data_object *found = &object->region->found;
	uint64_t vaddr = object->reported->vaddr;
	uint64_t address;
	if (found->kind == OBJECT_STACK)
		put_stack(namer, object->region, out);
	else if (found->kind == OBJECT_TLS)
		buffer__printf(out, "thread-local memory");
	else if (found->kind == OBJECT_GLOBAL && map__to_elf(found->place.map, vaddr, &address))
		buffer__printf(out, "static data at %s+0x%" PRIx64, dso__name(found->place.dso),
			       address);
	else if (found->kind == OBJECT_GLOBAL)
		buffer__printf(out, "static data of %s at 0x%" PRIx64, dso__name(found->place.dso),
			       vaddr);
	else if (found->kind == OBJECT_UNKNOWN)
		buffer__printf(out, "memory at 0x%" PRIx64, vaddr);
	else
		buffer__printf(out, "%s memory at 0x%" PRIx64,
			       found->kind == OBJECT_MAPPING ? "anonymous"
							     : object_kind__key(found->kind),
			       vaddr);
}

/* `type` is that of the region as a whole, or NULL. */
static void put_region(struct namer *namer, const struct hot_object *object, const char *type,
		       struct buffer *out)
{
	const struct region *region = object->region;
	const struct data_object *found = &region->found;
	if (region->name) {
		buffer__printf(out, "%s", found->kind == OBJECT_TLS ? "thread-local " : "");
		put_variable(namer, region, type, out);
		if (found->kind == OBJECT_STACK) {
			buffer__printf(out, " in ");
			put_stack(namer, region, out);
		}
	} else if (found->kind == OBJECT_MAPPING &&
		   (found->block || region->shared || object->reported->name)) {
		put_mapping(namer, object, type, out);
	} else if (found->block) {
		put_block(namer, object, type, out);
	} else {
		put_nameless(namer, object, out);
	}
}

static const char *describe(struct namer *namer, const struct hot_object *object)
{
	AUTO_BUFFER text = { 0 };
	const char *type =
		object->placement ? spell__contents(namer->arena, object->placement->type) : NULL;
	if (hot_object__is_whole(object)) {
		put_region(namer, object, type, &text);
	} else {
		buffer__printf(&text, "%s ", type);
		if (object->region->found.size && object->nr_instances == 1)
			buffer__printf(&text, "at offset 0x%" PRIx64 " ", object->offset);
		buffer__printf(&text, "in ");
		put_region(namer, object, NULL, &text);
	}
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
	if (region->name)
		reported->name = arena__strdup(namer->arena, region->name);
	else if (mapped_path(region))
		reported->name = tidy_path(namer, mapped_path(region));
	else if (whole && placement && placement->type->kind == TYPE_ARRAY)
		reported->name = name_by_holder(namer, &region->array_holder);
	if (placement) {
		const struct type *type = placement->type;
		reported->type = arena__strdup(namer->arena, type->name);
		while (type->kind == TYPE_ARRAY)
			type = type->element;
		if (!region->name && !type->library)
			reported->declared = type->declared;
	}
	if (region->allocation)
		reported->allocated_by = region->allocation->frames;
	reported->description = describe(namer, object);
	reported->identity = hot_object__identify(namer, object);
}
