#include "c2c/analysis/naming/hot_objects.h"

struct splitter {
	struct namer *namer;
	const struct data_ref *ref;
};

/* Bytes of no known type stay with the type at the start of their region, as its unnamed rest. */
static const struct placement *home_of(const struct data_ref *ref)
{
	const struct typed_region *typed = ref->typed_region;
	if (ref->placement || !ref->region->found.size || typed->placements.len != 1)
		return ref->placement;
	const struct placement *only = typed->placements.items[0];
	return only->offset || only->type->library ? NULL : only;
}

static struct hot_object *findnew_object(struct namer *namer, struct attribution *attribution,
					 struct hashmap *known, const struct data_ref *ref)
{
	const struct placement *home = home_of(ref);
	union hash_value *value = hashmap__findnew(known, ref->region->object_key,
						   home ? (uintptr_t)home->type->plain->name : 0);
	if (!value->pointer) {
		struct hot_object object = { .region = ref->region,
					     .typed_region = ref->typed_region,
					     .placement = home,
					     .spread = attribution->finding->spread };
		if (home)
			object.offset = home->offset;
		else if (!ref->region->found.size)
			object.offset = UINT64_MAX;
		value->pointer = arena__copy(&namer->scratch, &object, sizeof(object));
		vec__push(&attribution->objects, value->pointer);
	}
	return value->pointer;
}

static void add_typed_part(void *ctx, const struct field_path *path)
{
	struct splitter *splitter = ctx;
	struct ref_part part = { .ref = splitter->ref, .typed = true, .path = *path };
	arena__keep(&splitter->namer->scratch, &part.path.steps, &path->steps);
	vec__push(&splitter->ref->object->parts, part);
}

static void split(struct namer *namer, const struct data_ref *ref)
{
	struct hot_object *object = ref->object;
	const struct placement *placement = ref->placement;
	const struct use *use = ref->use;
	uint64_t offset = ref->offset - (placement ? placement->offset : object->offset);
	size_t before = object->parts.len;
	if (placement) {
		/* A guessed width must not blame the field next door. */
		uint64_t size = use->flags & ACCESS_SIZE_UNKNOWN ? 1 : use->size;
		struct splitter splitter = { namer, ref };
		type__visit_fields(placement->type, data_ref__bytes(ref, size), add_typed_part,
				   &splitter);
	}
	if (object->parts.len == before)
		vec__push(&object->parts,
			  (struct ref_part){
				  .ref = ref,
				  .path = { .offset = offset, .size = MAX(use->size, 1) } });
}

static int compare_objects(const void *left, const void *right)
{
	const struct hot_object *a = *(struct hot_object *const *)left;
	const struct hot_object *b = *(struct hot_object *const *)right;
	if (a->share != b->share)
		return COMPARE(b->share, a->share);
	if (a->samples != b->samples)
		return COMPARE(b->samples, a->samples);
	return COMPARE(a->region->found.vaddr + a->offset, b->region->found.vaddr + b->offset);
}

/* An object that is moved turns up in several places, so only neighbours are surely others. */
static void count_instance(struct hot_object *object, const struct data_ref *ref,
			   struct hashmap *on_line)
{
	const struct line *line = ref->region->found.layout ? ref->line->line : NULL;
	size_t count = ++hashmap__findnew(on_line, (uintptr_t)object, (uintptr_t)line)->number;
	object->nr_instances = MAX(object->nr_instances, count);
}

void attribution__find_objects(struct namer *namer, struct attribution *attribution)
{
	struct hashmap known = { 0 };
	struct hashmap instances = { 0 };
	struct hashmap on_line = { 0 };
	vec__for_each(ref, &attribution->refs) {
		struct hot_object *object = findnew_object(namer, attribution, &known, ref);
		ref->object = object;
		object->share += ref->use->share;
		object->samples += ref->use->samples;
		/* Where the region has no known start, offsets count from the first line. */
		if (!object->placement && !ref->region->found.size)
			object->offset = MIN(object->offset,
					     ref->offset - MIN(ref->offset, ref->use->offset));
		union hash_value *seen = hashmap__findnew(&instances, (uintptr_t)ref->region,
							  (uintptr_t)home_of(ref));
		if (!seen->number++)
			count_instance(object, ref, &on_line);
	}
	hashmap__exit(&on_line);
	hashmap__exit(&instances);
	hashmap__exit(&known);

	vec__sort(&attribution->objects, compare_objects);
	struct finding *finding = attribution->finding;
	finding->objects.len = attribution->objects.len;
	finding->objects.items = arena__new(namer->arena, struct object, attribution->objects.len);
	for (size_t i = 0; i < attribution->objects.len; i++)
		attribution->objects.items[i]->reported = &finding->objects.items[i];
	vec__for_each(ref, &attribution->refs) {
		ref->use->object = ref->object->reported;
		split(namer, ref);
	}
}
