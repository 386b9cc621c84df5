/*
 * An identity starts with a stem that is made only of what the source code fixes: names of
 * variables, functions and types. A qualifier follows where the stem could mean another object.
 * Blocks from several calls, or lines of nameless data, can make up one object of a finding, which
 * then has an identity for each.
 */
#include "c2c/analysis/naming/identity.h"

#include <inttypes.h>

#include "c2c/analysis/naming/qualifiers.h"
#include "common/base/text.h"

/* A finding's identity lists the busiest objects until they have this part of its samples. */
#define LISTED_WEIGHT 0.75

#define DIGITS "0123456789"

enum {
	/* As in "shard-12". Longer numbers are process IDs, times and the like. */
	MAX_INDEX_DIGITS = 2
};

/* An identity in the making. */
struct identity_builder {
	struct namer *namer;
	const struct hot_object *object;
	const struct ref_part *part; /* one of those that it stands for */
	const struct data_ref *ref;  /* of that */
	const char *type;	     /* or NULL */
	struct buffer stem;
	struct qualifier qualifier;
	bool located;
	uint64_t unstable; /* a hash of the part that may differ from run to run, or 0 */
};

struct identities {
	VEC(struct identity) all;
};

static void identity_builder__exit(struct identity_builder *builder)
{
	buffer__exit(&builder->stem);
	qualifier__exit(&builder->qualifier);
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
static void put_without_numbers(const char *name, size_t max_digits, struct buffer *out)
{
	while (*name) {
		size_t digits = strspn(name, DIGITS);
		if (digits <= max_digits)
			buffer__put(out, name, digits ?: 1);
		name += digits ?: 1;
	}
}

static void name_by_file(struct identity_builder *builder)
{
	const char *name = basename(builder->object->reported->name);
	AUTO_BUFFER bare = { 0 };
	AUTO_BUFFER indexed = { 0 };
	put_without_numbers(name, 0, &bare);
	put_without_numbers(name, MAX_INDEX_DIGITS, &indexed);
	buffer__printf(&builder->stem, ":%s", buffer__text(&bare));
	if (indexed.len != bare.len)
		buffer__printf(&builder->qualifier.text, "@%s", buffer__text(&indexed));
}

static void name_by_allocation(struct identity_builder *builder)
{
	const struct region *region = builder->ref->region;
	if (region->allocation->user)
		put_stable(region->allocation->user->function, &builder->stem);
	put_stable(region->allocation->caller->function, &builder->stem);
	qualifier__add_allocation(&builder->qualifier, builder->namer, region, builder->type);

	/* One call may map several files. A deleted one may have had a random name. */
	const char *path = builder->object->reported->name;
	if (!path || region->found.kind != OBJECT_MAPPING ||
	    strstr(region->found.place.map->name, " (deleted)"))
		return;
	buffer__printf(&builder->qualifier.text, "@");
	put_without_numbers(basename(path), MAX_INDEX_DIGITS, &builder->qualifier.text);
	builder->unstable = hash__text(path);
}

/* Each line may be another variable, unless the finding is spread as over one large array. */
static bool goes_by_line(const struct hot_object *object)
{
	const struct region *region = object->region;
	return !region->name && !object->placement && !object->spread &&
	       (region->found.kind == OBJECT_GLOBAL || region->found.kind == OBJECT_TLS);
}

static uint64_t lowest_offset(const struct hot_object *object)
{
	uint64_t lowest = UINT64_MAX;
	vec__for_each(part, &object->parts)
		lowest = MIN(lowest, part->ref->offset);
	return lowest;
}

static void name_by_place(struct identity_builder *builder, bool by_line)
{
	const struct data_ref *ref = builder->ref;
	const struct data_object *found = &ref->region->found;
	if (found->kind == OBJECT_TLS) {
		uint64_t offset = by_line ? ref->offset : lowest_offset(builder->object);
		qualifier__add_address(&builder->qualifier,
				       ROUND_DOWN(offset, builder->namer->line_size));
	} else {
		uint64_t vaddr = by_line ? ROUND_DOWN(ref->use->vaddr, builder->namer->line_size)
					 : builder->object->reported->vaddr;
		buffer__printf(&builder->stem, ":%s+0x%" PRIx64, place__object_name(&found->place),
			       map__address_in_binary(found->place.map, vaddr));
		builder->qualifier.by_address = true;
	}
	builder->located = by_line || builder->object->placement;
}

/* Which function is the busiest can change from run to run, so this is the first of the busy. */
static const struct code_location *steady_code(const struct hot_object *object)
{
	const struct use *busiest = hot_object__busiest_use(object);
	const struct code_location *first = busiest->code;
	vec__for_each(part, &object->parts) {
		const struct use *use = part->ref->use;
		if (use->samples >= STEADY_WEIGHT * busiest->samples &&
		    strcmp(use->code->own->function, first->own->function) < 0)
			first = use->code;
	}
	return first;
}

/* From the stack pointer, which a frame's variables keep their distance from. */
static void add_place_in_frame(struct identity_builder *builder)
{
	const struct region *region = builder->ref->region;
	const struct stack_frame *frame = region->found.frame;
	uint64_t ip = frame->ip - !region->found.innermost_frame;
	struct place code = machine__find_place(builder->namer->symbolizer->machine,
						region->process, ip, region->time_ns);
	qualifier__add_code(&builder->qualifier, &code, ip);

	int64_t lowest = INT64_MAX;
	vec__for_each(part, &builder->object->parts) {
		const struct data_ref *ref = part->ref;
		lowest = MIN(lowest, (int64_t)(ref->use->vaddr - ref->region->found.frame->sp));
	}
	buffer__printf(&builder->qualifier.text, "@sp%+" PRId64, lowest);
	builder->qualifier.by_address = true;
}

static void name_by_use(struct identity_builder *builder)
{
	const struct hot_object *object = builder->object;
	const struct code_location *code = steady_code(object);
	builder->located = false;
	if (!object->placement)
		put_stable(code->own->function, &builder->stem);
	if (builder->ref->region->found.frame) {
		add_place_in_frame(builder);
	} else if (!object->placement && text__starts_with(code->own->function, "0x")) {
		qualifier__add_address(&builder->qualifier, object->reported->vaddr);
		builder->unstable = object->reported->vaddr;
	} else if (!object->placement && code->own == code->frames.items) {
		qualifier__add_code(&builder->qualifier, &code->site->place, code->site->ip);
	} else if (!object->placement && strstr(code->own->function, "+0x")) {
		qualifier__add_address(&builder->qualifier,
				       strtoull(strrchr(code->own->function, '+'), NULL, 16));
	}
}

/* A class of the platform's serves many purposes, so the code that uses it tells which. */
static void name_by_class(struct identity_builder *builder)
{
	const struct type *class = builder->ref->region->type;
	const struct member *field = field_path__own_member(&builder->part->path);
	put_stable(class->name, &builder->stem);
	if (field)
		buffer__printf(&builder->stem, ".%s", field->name);
	else if (class->library && !builder->ref->use->code->own->system)
		put_stable(builder->ref->use->code->own->function, &builder->stem);
}

static void build_text(struct identity_builder *builder, bool by_line)
{
	const struct hot_object *object = builder->object;
	const struct region *region = builder->ref->region;
	buffer__printf(&builder->stem, "%s", object_kind__key(region->found.kind));
	if (region->function)
		put_stable(region->function, &builder->stem);
	if (region->name) {
		put_stable(region->name, &builder->stem);
		qualifier__add_variable(&builder->qualifier, builder->namer, region);
	} else if (region->allocation && region->allocation->caller) {
		name_by_allocation(builder);
	} else if (region->found.layout) {
		name_by_class(builder);
		return;
	} else if (object->reported->name && region->found.kind == OBJECT_MAPPING) {
		name_by_file(builder);
	} else if (object->reported->name && type__is_simple(object->placement->type->element)) {
		put_stable(object->reported->name, &builder->stem);
	} else if (region->found.kind == OBJECT_GLOBAL || region->found.kind == OBJECT_TLS) {
		name_by_place(builder, by_line);
	} else {
		name_by_use(builder);
	}
	if (builder->type && !(region->name && hot_object__is_whole(object)))
		put_stable(builder->type, &builder->stem);
}

static uint64_t hash_build(struct dso *dso)
{
	const struct build_id *id = dso ? dso__build_id(dso) : NULL;
	return id ? hash__bytes(id->bytes, id->size) : 0;
}

/* Of the program, and of the binary that declares or allocates the object. */
static uint64_t build_of(const struct region *region)
{
	const struct allocation_site *allocation = region->allocation;
	struct dso *home = region->found.kind == OBJECT_GLOBAL ? region->found.place.dso : NULL;
	if (allocation && allocation->caller)
		home = allocation->path.items[allocation->nr_wrappers].place.dso;
	return hash__pair(hash_build(region->process->executable), hash_build(home));
}

static struct identity identify(struct namer *namer, const struct hot_object *object,
				const struct ref_part *part, bool by_line)
{
	const struct data_ref *ref = part->ref;
	const struct placement *placement = object->placement;
	CLEANUP(identity_builder__exit)
	struct identity_builder builder = { .namer = namer,
					    .object = object,
					    .part = part,
					    .ref = ref,
					    .type = placement ? type__element_name(placement->type)
							      : NULL,
					    .located = true };
	build_text(&builder, by_line);
	struct identity identity = {
		.stem = arena__strdup(namer->arena, buffer__text(&builder.stem)),
		.text = arena__printf(namer->arena, "%s%s", buffer__text(&builder.stem),
				      buffer__text(&builder.qualifier.text)),
		.stem_suffices = !builder.qualifier.needed,
		.located = builder.located,
		.object = object->reported,
		.invariant = hash__bytes(builder.stem.bytes, builder.stem.len),
		.basis = builder.qualifier.basis + builder.unstable,
		.build = build_of(ref->region) + builder.unstable,
	};
	if (builder.qualifier.by_address) {
		/* The stem may have nothing but the binary's name, so the size must agree too. */
		const struct data_object *found = &ref->region->found;
		identity.invariant = hash__pair(found->kind, found->block ? found->size : 0);
		identity.basis = identity.build;
	}
	return identity;
}

static int compare_texts(const void *left, const void *right)
{
	return strcmp(((const struct identity *)left)->text,
		      ((const struct identity *)right)->text);
}

static int compare_weights(const void *left, const void *right)
{
	const struct identity *a = left;
	const struct identity *b = right;
	return COMPARE(b->weight, a->weight) ?: compare_texts(a, b);
}

/* Joins those with the same text, and leaves them busiest first with weights that add up to 1. */
static void identities__merge(struct identities *identities)
{
	vec__sort(&identities->all, compare_texts);
	struct identity *items = identities->all.items;
	size_t kept = 0;
	double total = 0;
	vec__for_each(each, &identities->all) {
		total += each->weight;
		if (kept && text__equals(items[kept - 1].text, each->text))
			items[kept - 1].weight += each->weight;
		else
			items[kept++] = *each;
	}
	identities->all.len = kept;
	vec__for_each(each, &identities->all)
		each->weight = total > 0 ? each->weight / total : 1.0 / kept;
	vec__sort(&identities->all, compare_weights);
}

/* Which is the busiest can change from run to run, so they go in sorted. Uses up the list. */
static const char *identities__join(struct identities *identities, struct arena *arena)
{
	double listed = 0;
	size_t count = 0;
	vec__for_each(each, &identities->all) {
		if (listed >= LISTED_WEIGHT && each->weight < STEADY_WEIGHT)
			break;
		listed += each->weight;
		count++;
	}
	identities->all.len = count;
	vec__sort(&identities->all, compare_texts);
	AUTO_BUFFER text = { 0 };
	vec__for_each(each, &identities->all)
		buffer__printf(&text, "%s%s", text.len ? "+" : "", each->text);
	vec__exit(&identities->all);
	return arena__strdup(arena, buffer__text(&text));
}

/* Differs between the parts of one allocation that may have other identities. */
static uint64_t distinction_of(const struct ref_part *part, bool by_line)
{
	if (part->ref->region->found.layout)
		return hash__pair(part->field, (uintptr_t)part->ref->use->code);
	return by_line ? (uintptr_t)part->ref->line : 0;
}

const char *hot_object__identify(struct namer *namer, struct hot_object *object)
{
	bool by_line = goes_by_line(object);
	struct identities identities = { 0 };
	struct hashmap numbers = { 0 };
	vec__for_each(part, &object->parts) {
		const struct data_ref *ref = part->ref;
		if (part > object->parts.items && part[-1].ref == ref)
			continue;
		union hash_value *number =
			hashmap__findnew(&numbers, (uintptr_t)ref->region->allocation,
					 distinction_of(part, by_line));
		if (!number->number) {
			vec__push(&identities.all, identify(namer, object, part, by_line));
			number->number = identities.all.len;
		}
		vec__at(&identities.all, number->number - 1)->weight += ref->use->samples;
	}
	hashmap__exit(&numbers);
	arena__keep(&namer->scratch, &object->identities, &identities.all);
	identities__merge(&identities);
	return identities__join(&identities, namer->arena);
}

const char *attribution__identify(struct namer *namer, const struct attribution *attribution)
{
	struct identities identities = { 0 };
	vec__for_each(object, &attribution->objects)
		vec__for_each(identity, &(*object)->identities)
			vec__push(&identities.all, *identity);
	identities__merge(&identities);
	arena__keep(namer->arena, &attribution->finding->identities, &identities.all);
	return identities__join(&identities, namer->arena);
}
