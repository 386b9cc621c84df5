#include "c2c/analysis/naming/field_list.h"

enum {
	/* More elements than this of one array are folded. */
	MAX_ELEMENTS = 8,
	MAX_ELEMENTS_IF_SPREAD = 2,
};

/* The parts that differ only in their array indices. */
struct shape {
	const struct field_path *first;
	uint32_t varying; /* a bit for each step */
	size_t nr_elements;
};

/* A part, and what makes parts one field. */
struct keyed_part {
	struct ref_part *part;
	uint32_t folded;
	uint64_t key;
	uint64_t first_offset; /* of its field */
};

struct keyed_parts {
	struct keyed_part *items;
	size_t len;
};

static uint64_t hash_path(const struct field_path *path, uint32_t folded)
{
	uint64_t hash = 0;
	for (size_t i = 0; i < path->steps.len; i++) {
		const struct step *step = &path->steps.items[i];
		if (step->member && step->shown)
			hash = hash__pair(hash,
					  (uintptr_t)step->member->name + step->member->offset);
		else if (!step->member && !(folded >> i & 1))
			hash = hash__pair(hash__pair(hash, step->index), step->count);
	}
	return hash;
}

static void choose_folds(struct namer *namer, struct keyed_parts *entries, size_t max_elements)
{
	struct hashmap shapes = { 0 };
	struct hashmap elements = { 0 };
	vec__for_each(entry, entries) {
		const struct field_path *path = &entry->part->path;
		entry->key = hash_path(path, UINT32_MAX);
		union hash_value *value = hashmap__findnew(&shapes, entry->key, path->steps.len);
		if (!value->pointer)
			value->pointer =
				arena__copy(&namer->scratch, &(struct shape){ .first = path },
					    sizeof(struct shape));
		struct shape *shape = value->pointer;
		shape->nr_elements += !hashmap__findnew(&elements, hash_path(path, 0), 0)->number++;
		for (size_t i = 0; i < path->steps.len; i++) {
			if (path->steps.items[i].index != shape->first->steps.items[i].index)
				shape->varying |= 1U << i;
		}
	}
	vec__for_each(entry, entries) {
		const struct field_path *path = &entry->part->path;
		const struct shape *shape =
			hashmap__findnew(&shapes, entry->key, path->steps.len)->pointer;
		entry->folded = shape->nr_elements > max_elements ? shape->varying : 0;
		entry->key = entry->part->typed ? hash_path(path, entry->folded)
						: hash__pair(path->offset, path->size);
		if (ref_part__is_nil_check(entry->part))
			entry->key = 0;
	}
	hashmap__exit(&elements);
	hashmap__exit(&shapes);
}

static void find_first_offsets(struct keyed_parts *entries)
{
	struct hashmap lowest = { 0 };
	vec__for_each(entry, entries) {
		union hash_value *value = hashmap__findnew(&lowest, entry->key, 0);
		value->number = MAX(value->number, ~entry->part->path.offset);
	}
	vec__for_each(entry, entries)
		entry->first_offset = ~hashmap__findnew(&lowest, entry->key, 0)->number;
	hashmap__exit(&lowest);
}

static int compare_names(const char *a, const char *b)
{
	return strcmp(a ?: "", b ?: "");
}

static int compare_code(const struct code_location *a, const struct code_location *b)
{
	int order =
		COMPARE(a->own->line, b->own->line) ?: compare_names(a->own->file, b->own->file);
	if (order)
		return order;
	return compare_names(a->own->function, b->own->function)
		       ?: compare_names(a->through, b->through);
}

/* Fields at one offset, such as bit-fields, go by their declarations. */
static uint32_t declared_line(const struct ref_part *part)
{
	const struct member *member = field_path__own_member(&part->path);
	return member ? member->declared.line : 0;
}

static int compare_entries(const void *left, const void *right)
{
	const struct keyed_part *a = left;
	const struct keyed_part *b = right;
	if (a->first_offset != b->first_offset)
		return COMPARE(a->first_offset, b->first_offset);
	if (a->key != b->key)
		return COMPARE(declared_line(a->part), declared_line(b->part))
			       ?: COMPARE(a->part->path.size, b->part->path.size)
					  ?: COMPARE(a->key, b->key);
	return compare_code(a->part->ref->use->code, b->part->ref->use->code)
		       ?: COMPARE(a->part, b->part);
}

static int compare_accesses(const void *left, const void *right)
{
	const struct field_access *a = left;
	const struct field_access *b = right;
	return COMPARE(b->share, a->share)
		       ?: COMPARE(b->samples, a->samples) ?: compare_code(a->code, b->code);
}

/* A wide access shares its cost among the fields that it covers. */
static double share_of(const struct hot_object *object, const struct ref_part *part)
{
	const struct ref_part *first = part;
	const struct ref_part *end = part + 1;
	while (first > object->parts.items && first[-1].ref == part->ref)
		first--;
	while (end < object->parts.items + object->parts.len && end->ref == part->ref)
		end++;
	return part->ref->use->share / (double)(end - first);
}

static struct field_access sum_accesses(struct namer *namer, const struct hot_object *object,
					struct keyed_parts run)
{
	struct field_access access = { .code = run.items->part->ref->use->code };
	AUTO_IDSET threads = { 0 };
	AUTO_IDSET goroutines = { 0 };
	bool only_watched = true;
	vec__for_each(entry, &run) {
		const struct use *use = entry->part->ref->use;
		idset__add(&threads, use->thread->tid);
		vec__for_each(id, &use->goroutines)
			idset__add(&goroutines, *id);
		access.flags |= use->flags & ~ACCESS_WATCHED;
		only_watched &= (use->flags & ACCESS_WATCHED) != 0;
		access.samples += use->samples;
		access.share += share_of(object, entry->part);
	}
	access.flags |= only_watched ? ACCESS_WATCHED : 0;
	access.threads = namer__keep_ids(namer, &threads);
	access.goroutines = namer__keep_ids(namer, &goroutines);
	return access;
}

static void list_accesses(struct namer *namer, const struct hot_object *object,
			  struct keyed_parts run, struct field *field)
{
	AUTO_VEC(struct field_access) accesses = { 0 };
	for (size_t start = 0, end; start < run.len; start = end) {
		const struct code_location *code = run.items[start].part->ref->use->code;
		for (end = start + 1; end < run.len; end++) {
			if (compare_code(code, run.items[end].part->ref->use->code))
				break;
		}
		vec__push(&accesses,
			  sum_accesses(namer, object,
				       (struct keyed_parts){ run.items + start, end - start }));
		field->share += vec__last(&accesses)->share;
	}
	vec__sort(&accesses, compare_accesses);
	arena__keep(namer->arena, &field->accesses, &accesses);
}

static struct field make_field(struct namer *namer, const struct hot_object *object,
			       struct keyed_parts run)
{
	const struct ref_part *first = run.items->part;
	struct field field = { .offset = run.items->first_offset, .size = first->path.size };
	if (ref_part__is_nil_check(first)) {
		field.path = "(nil check)";
		field.size = 1;
	} else if (first->typed) {
		AUTO_BUFFER path = { 0 };
		field_path__put(&first->path, run.items->folded, &path);
		field.path = arena__strdup(namer->arena, buffer__text(&path));
		field.type = arena__strdup(namer->arena, first->path.type->name);
		const struct member *member = field_path__own_member(&first->path);
		field.declared = member ? member->declared : object->region->declared;
	} else if (object->region->name && !field.offset &&
		   field.size == object->region->found.size) {
		field.path = "";
	}

	AUTO_IDSET readers = { 0 };
	AUTO_IDSET writers = { 0 };
	vec__for_each(entry, &run) {
		const struct use *use = entry->part->ref->use;
		idset__add(use->flags & ACCESS_WRITE ? &writers : &readers, use->thread->tid);
		field.same_bytes |= use->same_bytes;
	}
	field.readers = namer__keep_ids(namer, &readers);
	field.writers = namer__keep_ids(namer, &writers);
	list_accesses(namer, object, run, &field);
	return field;
}

void hot_object__list_fields(struct namer *namer, struct hot_object *object)
{
	AUTO_FREE struct keyed_part *items = xcalloc(object->parts.len, sizeof(*items));
	struct keyed_parts entries = { items, object->parts.len };
	for (size_t i = 0; i < entries.len; i++)
		items[i].part = &object->parts.items[i];
	choose_folds(namer, &entries, object->spread ? MAX_ELEMENTS_IF_SPREAD : MAX_ELEMENTS);
	find_first_offsets(&entries);
	vec__sort(&entries, compare_entries);

	AUTO_VEC(struct field) fields = { 0 };
	for (size_t start = 0, end; start < entries.len; start = end) {
		for (end = start; end < entries.len && items[end].key == items[start].key; end++)
			items[end].part->field = fields.len;
		vec__push(&fields, make_field(namer, object,
					      (struct keyed_parts){ items + start, end - start }));
	}
	struct object *reported = object->reported;
	arena__keep(namer->arena, &reported->fields, &fields);
	/* Backwards, so that a use of several fields ends up with its first. */
	for (size_t i = object->parts.len; i-- > 0;) {
		const struct ref_part *part = &object->parts.items[i];
		part->ref->use->field = &reported->fields.items[part->field];
	}
}
