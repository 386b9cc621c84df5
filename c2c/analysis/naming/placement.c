/*
 * A declared variable has its type. For the rest there are candidates. The largest type goes first,
 * so that a struct hides its own members and a derived class its base. It is stretched over the
 * region as an array if every other candidate agrees; otherwise the region is an arena, and each
 * candidate stands for itself. Raw storage inside a placed type may hold further placements.
 */
#include "c2c/analysis/naming/placement.h"

#include "c2c/analysis/naming/candidates.h"
#include "c2c/analysis/naming/hints.h"

enum {
	MAX_SITES = 256,
	MAX_PLACEMENTS = 256,
	GO_TINY_BLOCK = 16,
};

static bool covers(const struct placement *placement, uint64_t offset)
{
	return offset - placement->offset < placement->size;
}

static const struct placement *innermost_at(const struct typed_region *typed, uint64_t offset)
{
	for (size_t i = typed->placements.len; i-- > 0;) {
		if (covers(typed->placements.items[i], offset))
			return typed->placements.items[i];
	}
	return NULL;
}

static void place(struct namer *namer, struct typed_region *typed, const struct type *type,
		  uint64_t offset)
{
	struct placement placement = { type, offset, type->size };
	if (type->open)
		placement.size = (typed->region.found.size ?: UINT64_MAX) - offset;
	vec__push(&typed->placements, arena__copy(&namer->scratch, &placement, sizeof(placement)));
}

/* Whether `type` at `start` explains the candidates. Casts make the simple ones unreliable. */
static bool explains_candidates(const struct placer *placer, const struct type *type,
				uint64_t start)
{
	vec__for_each(candidate, &placer->candidates) {
		if (candidate->flags & CANDIDATE_DOUBTS || type__is_simple(candidate->type) ||
		    candidate->offset < start)
			continue;
		uint64_t within = candidate->offset - start;
		if (!type__holds(type, within, candidate->type) &&
		    (type->kind == TYPE_ARRAY || !type__has_array_at(type, within, true)))
			return false;
	}
	return true;
}

static bool was_allocated_by(const struct region *region, enum allocator_call call)
{
	return region->found.block && region->found.block->call == call;
}

/* Go packs several small objects into one block, if they hold no pointers. */
static bool may_be_packed(const struct region *region)
{
	return was_allocated_by(region, ALLOCATOR_GO) && region->found.size == GO_TINY_BLOCK;
}

/* Whether the evidence makes the region, from `start`, an array of the first candidate's type. */
static bool looks_like_array(const struct placer *placer, uint64_t start)
{
	const struct region *region = &placer->typed->region;
	const struct type *type = placer->candidates.items[0].type;
	unsigned flags = 0;
	size_t nr_places = 0;
	uint64_t last = start;
	vec__for_each(candidate, &placer->candidates) {
		if (!type__equals(candidate->type, type))
			continue;
		if ((candidate->offset - start) % type->size)
			return false;
		flags |= candidate->flags;
		last = candidate->offset;
		nr_places++;
	}
	/* Of a mapping's size this says little, since that is in whole pages. */
	bool multiple = (placer->size - start) % type->size == 0;
	bool heap = region->found.kind == OBJECT_HEAP;
	if (may_be_packed(region))
		return flags & CANDIDATE_INDEXED;
	/* Any struct of counters could pass for an array of them. */
	if (type__is_simple(type))
		return flags & CANDIDATE_INDEXED ||
		       (flags & CANDIDATE_OWN &&
			flags & (CANDIDATE_ALLOCATION | CANDIDATE_NEEDS_ARRAY)) ||
		       (flags & CANDIDATE_ALLOCATION &&
			was_allocated_by(region, ALLOCATOR_NEW_ARRAY));
	/* A lock that only the C library has typed is most likely a member of something. */
	if (type->library && !(flags & (CANDIDATE_OWN | CANDIDATE_ALLOCATION)))
		return false;
	if (nr_places > 1 || flags & CANDIDATE_INDEXED || (heap && last > start && multiple))
		return true;
	/* `new Derived` may be seen only as its smaller base. */
	bool by_library = region->allocation && region->allocation->by_library;
	if (was_allocated_by(region, ALLOCATOR_NEW) && !by_library &&
	    !(flags & CANDIDATE_ALLOCATION))
		return false;
	return multiple && (heap || flags & CANDIDATE_NEEDS_ARRAY ||
			    !placer__explains_refs(placer, type, last));
}

static void place_as_array(struct placer *placer)
{
	if (!placer->size || !placer->candidates.len)
		return;
	const struct type_candidate *first = placer->candidates.items;
	const struct type *element = first->type;
	/* `new T[n]` may put a count in front of the elements. */
	uint64_t start = 0;
	if (was_allocated_by(&placer->typed->region, ALLOCATOR_NEW_ARRAY))
		start = placer->size % element->size;
	uint64_t room = placer->size - start;
	if (element->open || room / element->size < 2 || first->offset < start ||
	    !looks_like_array(placer, start))
		return;
	const struct type *array = types__array_of(placer->namer->symbolizer->types, element,
						   room % element->size ? 0 : room / element->size);
	if (!array->element || !explains_candidates(placer, array, start) ||
	    (!(first->flags & CANDIDATE_ALLOCATION) &&
	     !placer__explains_refs(placer, array, start)))
		return;
	place(placer->namer, placer->typed, array, start);
}

/* Storage may be declared in words, for their alignment. */
static bool is_array_of_scalars(const struct type *type)
{
	return type->kind == TYPE_ARRAY && type->element->kind == TYPE_SCALAR;
}

static bool may_store(const struct placement *around, const struct type_candidate *candidate)
{
	if (type__has_array_at(around->type, candidate->offset - around->offset, true))
		return true;
	return is_array_of_scalars(around->type) && candidate->type->kind == TYPE_STRUCT &&
	       !candidate->type->library && candidate->flags & CANDIDATE_OWN &&
	       !(candidate->flags & CANDIDATE_DOUBTS);
}

static bool is_free_for(const struct typed_region *typed, const struct type_candidate *candidate)
{
	const struct placement *around = innermost_at(typed, candidate->offset);
	if (around && !may_store(around, candidate))
		return false;
	if (around &&
	    type__holds(around->type, candidate->offset - around->offset, candidate->type))
		return false;
	vec__for_each(placed, &typed->placements) {
		uint64_t distance = (*placed)->offset - candidate->offset;
		if (*placed != around && distance < candidate->type->size)
			return false;
	}
	return true;
}

static bool stands_alone(const struct placer *placer, const struct type_candidate *candidate)
{
	if (candidate->flags & CANDIDATE_NEEDS_ARRAY)
		return false;
	if (candidate->type->size == placer->size)
		return true;
	if (candidate->flags & CANDIDATE_SUPPOSED)
		return !candidate->offset;
	return !type__is_simple(candidate->type) ||
	       (may_be_packed(&placer->typed->region) && candidate->flags & CANDIDATE_OWN);
}

/* Neighbours of one type become an array, numbered from the first that was seen. */
static void place_singly(struct placer *placer)
{
	struct typed_region *typed = placer->typed;
	for (size_t i = 0; i < placer->candidates.len && typed->placements.len < MAX_PLACEMENTS;
	     i++) {
		const struct type_candidate *first = &placer->candidates.items[i];
		if (!stands_alone(placer, first) || !is_free_for(typed, first))
			continue;
		const struct type *type = first->type;
		size_t count = 1;
		while (i + count < placer->candidates.len && !type->open &&
		       !may_be_packed(&typed->region) &&
		       first[count].offset == first->offset + count * type->size &&
		       type__equals(first[count].type, type) && is_free_for(typed, &first[count]))
			count++;
		if (count > 1)
			type = types__array_of(placer->namer->symbolizer->types, type, count);
		place(placer->namer, typed, type, first->offset);
	}
}

static bool reaches_raw_bytes(const struct typed_region *typed)
{
	vec__for_each(ref, &typed->refs) {
		if (type__has_array_at(typed->region.type, (*ref)->offset, true))
			return true;
	}
	return false;
}

/* Of this block, or of one that the same calls allocated in its place, with its size. */
static const struct shape_payload *find_shape(struct namer *namer, const struct region *region)
{
	const struct data_object *found = &region->found;
	const struct array_shape *seen = runtime_names__find_shapes(
		machine__runtime_names(namer->symbolizer->machine), region->process, found->vaddr);
	for (; seen; seen = seen->earlier) {
		struct data_object then = object_index__find(namer->objects, region->process,
							     found->vaddr, seen->time_ns);
		if (then.origin == found->origin && then.size == found->size)
			return &seen->shape;
	}
	return NULL;
}

/* The bounds of a Fortran array are in its descriptor, which only the recorder can read. */
static void apply_shape(struct namer *namer, struct typed_region *typed)
{
	const struct data_object *found = &typed->region.found;
	if (!found->block || typed->placements.len != 1 || typed->placements.items[0]->offset)
		return;
	const struct shape_payload *shape = find_shape(namer, &typed->region);
	const struct type *type = type__without_arrays(typed->placements.items[0]->type);
	if (!shape || type->language != LANGUAGE_FORTRAN || type->size != shape->element_size)
		return;
	for (size_t i = 0; i < shape->rank; i++)
		type = types__array_with(namer->symbolizer->types, type,
					 (struct bounds){ .count = shape->dimensions[i].count,
							  .first = shape->dimensions[i].first });
	if (type->size == found->size)
		*typed->placements.items[0] = (struct placement){ type, 0, type->size };
}

static void place_types(struct namer *namer, struct typed_region *typed, size_t *budget)
{
	const struct region *region = &typed->region;
	if (region->type) {
		place(namer, typed, region->type, 0);
		if (region->found.layout ||
		    (!reaches_raw_bytes(typed) && !is_array_of_scalars(region->type)))
			return;
	}
	struct placer placer = { .namer = namer, .typed = typed, .size = region->found.size };
	placer__gather_candidates(&placer, budget);
	const struct type *hinted = !region->type && *budget ? placer__type_by_hint(&placer) : NULL;
	if (hinted)
		place(namer, typed, hinted, 0);
	else if (!region->type)
		place_as_array(&placer);
	place_singly(&placer);
	apply_shape(namer, typed);
	vec__exit(&placer.candidates);
}

/* A block that gave no clue has the type of others of its size from the same call stack. */
static void share_types(struct namer *namer, struct attribution *attribution)
{
	struct hashmap known = { 0 };
	vec__for_each(typed, &attribution->regions) {
		const struct region *region = &(*typed)->region;
		if (region->allocation && (*typed)->placements.len == 1)
			hashmap__findnew(&known, region->object_key, region->found.size)->pointer =
				(*typed)->placements.items[0];
	}
	vec__for_each(typed, &attribution->regions) {
		const struct region *region = &(*typed)->region;
		union hash_value *value =
			hashmap__find(&known, region->object_key, region->found.size);
		const struct placement *model = value ? value->pointer : NULL;
		if (model && !(*typed)->placements.len && model->size == region->found.size)
			place(namer, *typed, model->type, 0);
	}
	hashmap__exit(&known);
}

/* Which member of a union is in use shows in the pointer that leads to it. */
static void find_view(struct namer *namer, struct data_ref *ref, size_t *budget)
{
	const struct type *outer = ref->placement->type;
	uint64_t offset = ref->offset - ref->placement->offset;
	if (!type__has_union_at(outer, offset))
		return;
	struct pointee_list pointees = namer__find_pointees(namer, ref->use->code->site, budget);
	vec__for_each(pointee, &pointees) {
		const struct type *type = pointee->type;
		uint64_t within = pointee->offset;
		if (type->library || type->kind != TYPE_STRUCT || within > offset ||
		    within >= type->size || type__has_union_at(type, within) ||
		    !type__holds(outer, offset - within, type))
			continue;
		if (!ref->seen_as || type->size > ref->seen_as->size) {
			ref->seen_as = type;
			ref->seen_at = offset - within;
		}
	}
}

void attribution__place_types(struct namer *namer, struct attribution *attribution)
{
	size_t budget = MAX_SITES;
	vec__for_each(typed, &attribution->regions)
		place_types(namer, *typed, &budget);
	share_types(namer, attribution);
	vec__for_each(ref, &attribution->refs) {
		ref->placement = innermost_at(ref->typed_region, ref->offset);
		if (ref->placement)
			find_view(namer, ref, &budget);
	}
}
