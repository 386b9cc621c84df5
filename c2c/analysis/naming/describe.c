/*
 * The words for an object and a finding. An identity is made only of what the source code fixes:
 * names of variables, functions and types, never an address, a line number or a count.
 */
#include <inttypes.h>

#include "c2c/analysis/naming/survey.h"
#include "common/base/text.h"

enum {
	/* Past the first a name keeps one template argument, and past the second none. */
	SHORT_NAME_LENGTH = 40,
	LONG_NAME_LENGTH = 72,
	MAX_IDENTITY_OBJECTS = 4,
};

/* An object with less of a finding's samples than this may be absent from another run. */
#define STEADY_FRACTION 0.1

const char *namer__short_name(struct namer *namer, const char *name)
{
	if (strlen(name) <= SHORT_NAME_LENGTH)
		return name;
	AUTO_BUFFER text = { 0 };
	int depth = 0;
	int skipping = 0; /* the depth whose further arguments are left out */
	for (const char *c = name; *c; c++) {
		depth += *c == '<';
		if (*c == '>' && depth-- == skipping)
			skipping = 0;
		if (*c == ',' && depth > 0 && !skipping) {
			skipping = depth;
			buffer__printf(&text, ", ...");
		}
		if (!skipping)
			buffer__put(&text, c, 1);
	}
	const char *arguments = strchr(name, '<');
	const char *rest = strrchr(name, '>');
	if (text.len > LONG_NAME_LENGTH && arguments && rest > arguments)
		return arena__printf(namer->arena, "%.*s<...%s", (int)(arguments - name), name,
				     rest);
	return arena__strdup(namer->arena, buffer__text(&text));
}

const char *namer__type_name(struct namer *namer, const struct type *type)
{
	if (type->language != LANGUAGE_RUST)
		return namer__short_name(namer, type->name);
	AUTO_BUFFER text = { 0 };
	size_t word_start = 0;
	for (const char *c = type->name; *c; c++) {
		if (text__starts_with(c, "::")) {
			text.len = word_start;
			c++;
			continue;
		}
		buffer__put(&text, c, 1);
		if (strchr("<[(&*, ", *c))
			word_start = text.len;
	}
	return namer__short_name(namer, arena__strdup(namer->arena, buffer__text(&text)));
}

/* The block of a shared pointer is better known by the value in it. */
static const char *friendly_name(struct namer *namer, const struct type *type)
{
	const char *name = namer__type_name(namer, type);
	const char *value = strchr(name, '<');
	if (!type->library || !value++ ||
	    !(text__starts_with(name, "ArcInner<") || strstr(name, "::_Sp_counted_ptr_inplace<") ||
	      strstr(name, "::__shared_ptr_emplace<")))
		return name;
	const char *end = value;
	for (int depth = 0; *end && (depth || !strchr(",>", *end)); end++)
		depth += (*end == '<') - (*end == '>');
	return arena__printf(namer->arena, "%.*s with its reference counts", (int)(end - value),
			     value);
}

const char *namer__position(struct namer *namer, const struct source_frame *frame)
{
	if (!frame->file || !frame->line)
		return NULL;
	return arena__printf(namer->arena, "%s:%" PRIu32, basename(frame->file), frame->line);
}

static void put_frame(struct namer *namer, const struct source_frame *frame, struct buffer *out)
{
	const char *position = namer__position(namer, frame);
	buffer__printf(out, "%s", namer__short_name(namer, frame->function));
	if (position)
		buffer__printf(out, " (%s)", position);
}

static void put_origin(struct namer *namer, const struct allocation *allocation, struct buffer *out)
{
	if (!allocation || !allocation->caller)
		return;
	buffer__printf(out, ", from ");
	put_frame(namer, allocation->caller, out);
	if (allocation->wrapper)
		buffer__printf(out, " through %s",
			       namer__short_name(namer, allocation->wrapper->function));
	if (allocation->user) {
		buffer__printf(out, " in ");
		put_frame(namer, allocation->user, out);
	}
}

static void put_variable(struct namer *namer, const struct region *region, const char *type,
			 struct buffer *out)
{
	const char *position = namer__position(namer, &region->declared);
	struct dso *dso = region->found.place.dso;
	buffer__printf(out, "%s", namer__short_name(namer, region->name));
	if (type && position)
		buffer__printf(out, " (%s, %s)", type, position);
	else if (type || (dso && region->found.kind != OBJECT_STACK))
		buffer__printf(out, " (%s)", type ?: dso__name(dso));
}

/* The file behind a mapping, or NULL if the kernel made it up for anonymous memory. */
static const char *mapped_path(const struct region *region)
{
	const struct map *map = region->found.place.map;
	if (region->found.kind != OBJECT_MAPPING || !map || !map->name || map->name[0] != '/' ||
	    text__starts_with(map->name, "//anon") || text__starts_with(map->name, "/dev/zero"))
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

static void put_mapping(struct namer *namer, const struct subject *subject, const char *type,
			struct buffer *out)
{
	const struct region *region = subject->region;
	if (type)
		buffer__printf(out, "%s in ", type);
	if (!subject->object->name)
		buffer__printf(out, region->shared ? "shared memory" : "mapped memory");
	else
		buffer__printf(out, "%s%s", region->shared ? "shared " : "", subject->object->name);
	put_origin(namer, region->allocation, out);
}

static void put_block(struct namer *namer, const struct subject *subject, const char *type,
		      struct buffer *out)
{
	const struct region *region = subject->region;
	const char *heap = region->found.kind == OBJECT_KERNEL ? "kernel heap" : "heap";
	if (type)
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
			       namer__short_name(namer, region->function));
	else
		buffer__printf(out, "the stack");
	const char *joint = region->function ? " in" : " of";
	if (!owner || owner->tid == owner->process->pid)
		buffer__printf(out, "%s", region->function ? "" : " of the main thread");
	else
		buffer__printf(out, "%s thread %" PRId32, joint, owner->tid);
}

static void put_nameless(struct namer *namer, const struct subject *subject, struct buffer *out)
{
	const struct data_object *found = &subject->region->found;
	uint64_t vaddr = subject->object->vaddr;
	uint64_t address;
	if (found->kind == OBJECT_STACK)
		put_stack(namer, subject->region, out);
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
static void put_region(struct namer *namer, const struct subject *subject, const char *type,
		       struct buffer *out)
{
	const struct region *region = subject->region;
	const struct data_object *found = &region->found;
	if (region->name) {
		buffer__printf(out, "%s", found->kind == OBJECT_TLS ? "thread-local " : "");
		put_variable(namer, region, type, out);
		if (found->kind == OBJECT_STACK) {
			buffer__printf(out, " in ");
			put_stack(namer, region, out);
		}
	} else if (found->kind == OBJECT_MAPPING &&
		   (found->block || region->shared || subject->object->name)) {
		put_mapping(namer, subject, type, out);
	} else if (found->block) {
		put_block(namer, subject, type, out);
	} else {
		put_nameless(namer, subject, out);
	}
}

static const char *describe(struct namer *namer, const struct subject *subject)
{
	AUTO_BUFFER text = { 0 };
	const char *type =
		subject->placement ? friendly_name(namer, subject->placement->type) : NULL;
	if (subject__is_whole(subject)) {
		put_region(namer, subject, type, &text);
	} else {
		buffer__printf(&text, "%s ", type);
		if (subject->region->found.size && subject->nr_instances == 1)
			buffer__printf(&text, "at offset 0x%" PRIx64 " ", subject->offset);
		buffer__printf(&text, "in ");
		put_region(namer, subject, NULL, &text);
	}
	if (subject->nr_instances > 1)
		buffer__printf(&text, ", %zu of them", subject->nr_instances);
	return arena__strdup(namer->arena, buffer__text(&text));
}

/* Without the offset that stands in for the name of a function in a stripped binary. */
static void put_stable(const char *name, struct buffer *out)
{
	const char *offset = strstr(name, "+0x");
	if (!text__starts_with(name, "0x"))
		buffer__printf(out, ":%.*s", (int)(offset ? (size_t)(offset - name) : strlen(name)),
			       name);
}

/* Temporary files and shared memory segments have numbers in their names that change. */
static void put_without_digits(const char *name, struct buffer *out)
{
	buffer__printf(out, ":");
	for (; *name; name++) {
		if (*name < '0' || *name > '9')
			buffer__put(out, name, 1);
	}
}

static const struct code_location *busiest_code(const struct subject *subject)
{
	const struct use *busiest = subject->parts.items->touch->use;
	vec__for_each(part, &subject->parts) {
		if (part->touch->use->samples > busiest->samples)
			busiest = part->touch->use;
	}
	return busiest->code;
}

static const char *identify(struct namer *namer, const struct subject *subject)
{
	const struct region *region = subject->region;
	const struct allocation *allocation = region->allocation;
	AUTO_BUFFER text = { 0 };
	buffer__printf(&text, "%s", object_kind__key(region->found.kind));
	if (region->function)
		put_stable(region->function, &text);
	if (region->name) {
		put_stable(region->name, &text);
	} else if (allocation && allocation->caller) {
		if (allocation->user)
			put_stable(allocation->user->function, &text);
		put_stable(allocation->caller->function, &text);
	} else if (subject->object->name) {
		put_without_digits(basename(subject->object->name), &text);
	} else if (!subject->placement && busiest_code(subject)->site->place.dso) {
		put_stable(dso__name(busiest_code(subject)->site->place.dso), &text);
	}
	if (subject->placement && !(region->name && subject__is_whole(subject))) {
		const struct type *type = subject->placement->type;
		while (type->kind == TYPE_ARRAY)
			type = type->element;
		put_stable(type->plain->name, &text);
	}
	return arena__strdup(namer->arena, buffer__text(&text));
}

void subject__describe(struct namer *namer, struct subject *subject)
{
	const struct region *region = subject->region;
	const struct placement *placement = subject->placement;
	struct object *object = subject->object;
	bool whole = subject__is_whole(subject);
	object->kind = region->found.kind;
	object->vaddr = region->found.vaddr + subject->offset;
	object->size = whole ? region->found.size : placement->type->size;
	object->declared = region->declared;
	if (region->name)
		object->name = arena__strdup(namer->arena, region->name);
	else if (mapped_path(region))
		object->name = tidy_path(namer, mapped_path(region));
	if (placement) {
		const struct type *type = placement->type;
		object->type = arena__strdup(namer->arena, type->name);
		while (type->kind == TYPE_ARRAY)
			type = type->element;
		if (!region->name && !type->library)
			object->declared = type->declared;
	}
	if (region->allocation)
		object->allocated_by = region->allocation->frames;
	object->description = describe(namer, subject);
	object->identity = identify(namer, subject);
}

static int compare_strings(const void *left, const void *right)
{
	return strcmp(*(const char *const *)left, *(const char *const *)right);
}

/* Which object is the busiest can change from run to run, so the steady ones go in sorted. */
static const char *identify_finding(struct namer *namer, const struct survey *survey)
{
	uint64_t samples = 0;
	vec__for_each(subject, &survey->subjects)
		samples += (*subject)->samples;
	AUTO_VEC(const char *) identities = { 0 };
	vec__for_each(subject, &survey->subjects) {
		if (!identities.len ||
		    (double)(*subject)->samples >= STEADY_FRACTION * (double)samples)
			vec__push(&identities, (*subject)->object->identity);
	}
	vec__sort(&identities, compare_strings);
	AUTO_BUFFER text = { 0 };
	for (size_t i = 0; i < MIN(identities.len, MAX_IDENTITY_OBJECTS); i++) {
		if (!i || !text__equals(identities.items[i], identities.items[i - 1]))
			buffer__printf(&text, "%s%s", i ? "+" : "", identities.items[i]);
	}
	return arena__strdup(namer->arena, buffer__text(&text));
}

static const char *title_of(struct namer *namer, const struct finding *finding)
{
	const struct object *objects = finding->objects.items;
	size_t others = finding->objects.len - 1;
	if (!others)
		return objects->description;
	if (others == 1 && objects[1].name && objects[1].kind != OBJECT_MAPPING)
		return arena__printf(namer->arena, "%s and %s", objects->description,
				     namer__short_name(namer, objects[1].name));
	return arena__printf(namer->arena, "%s and %zu other object%s", objects->description,
			     others, text__plural(others));
}

/* What would have named the object's fields, or NULL if nothing is missing. */
static const char *missing_information(struct namer *namer, const struct subject *subject)
{
	if (subject->placement)
		return NULL;
	const struct place *data = &subject->region->found.place;
	struct dso *dso = subject->region->found.kind == OBJECT_GLOBAL
				  ? data->dso
				  : busiest_code(subject)->site->place.dso;
	const struct code_location *code = busiest_code(subject);
	if (!dso || (dso != data->dso && code->own->file))
		return NULL;
	if (subject->region->found.kind == OBJECT_KERNEL)
		return dso__debuginfo(dso) ? NULL
					   : "To name the kernel's fields, install its debug "
					     "package and pass its vmlinux with -k.";
	if (!dso__elf(dso))
		return arena__printf(namer->arena,
				     "The recorded build of %s was not found, so fields have only "
				     "offsets. Point --symfs at a copy of it, or try --debuginfod.",
				     dso__name(dso));
	if (dso__debuginfo(dso))
		return NULL;
	if (text__starts_with(dso__path(dso), "/usr/") || dso__is_system(dso))
		return arena__printf(
			namer->arena,
			"%s has no debug information, so fields have only offsets. "
			"Install its -dbgsym or -debuginfo package, or try --debuginfod.",
			dso__name(dso));
	return arena__printf(namer->arena,
			     "%s has no debug information, so fields have only offsets. Build it "
			     "with -g (for Cargo, debug = true) and do not strip it.",
			     dso__name(dso));
}

void survey__summarise(struct namer *namer, struct survey *survey)
{
	struct finding *finding = survey->finding;
	if (!finding->objects.len) {
		finding->title = "unknown memory";
		finding->identity = object_kind__key(OBJECT_UNKNOWN);
		return;
	}
	finding->title = title_of(namer, finding);
	finding->identity = identify_finding(namer, survey);

	const char *note = NULL;
	vec__for_each(subject, &survey->subjects)
		note = note ?: missing_information(namer, *subject);
	if (!note)
		return;
	AUTO_VEC(const char *) notes = { 0 };
	vec__for_each(earlier, &finding->notes)
		vec__push(&notes, *earlier);
	vec__push(&notes, note);
	arena__keep(namer->arena, &finding->notes, &notes);
}
