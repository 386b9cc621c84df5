/*
 * Decides which types lie where in a region.
 *
 * A declared variable has its type. For the rest, every access and the allocation itself give
 * anchors: claims that some type starts at some offset. The largest type goes first, so that a
 * struct hides its own members and a derived class its base. It is stretched over the region as an
 * array if every other anchor agrees; otherwise the region is an arena, and each anchor stands for
 * itself. Raw bytes inside a placed type may hold further placements.
 *
 * Hints are types that are merely at hand, such as what a pointer in scope points to. One is
 * believed only if it alone fits the region's size, every access and every anchor.
 */
#include "c2c/analysis/naming/survey.h"

enum {
	MAX_SITES = 256,
	MAX_ANCHORS = 1024,
	MAX_PLACEMENTS = 256,
	MAX_HINT_SITES = 8,
};

enum anchor_flag {
	ANCHOR_ALLOCATION = 1 << 0,
	ANCHOR_INDEXED = 1 << 1,
	ANCHOR_OWN = 1 << 2,
	/* The access was outside the type, which only an array of it explains. */
	ANCHOR_NEEDS_ARRAY = 1 << 3,
	/* The pointer led into an array inside the type, so its start is only supposed. */
	ANCHOR_SUPPOSED = 1 << 4,
};

struct anchor {
	const struct type *type;
	uint64_t offset;
	unsigned flags;
};

struct placer {
	struct namer *namer;
	struct region *region;
	uint64_t size; /* of the region, or 0 */
	VEC(struct anchor) anchors;
};

static struct call_chain chain_of(const struct site *site)
{
	return (struct call_chain){ .process = site->process,
				    .time_ns = site->time_ns,
				    .ip = site->ip,
				    .callers = site->callers.items,
				    .nr_callers = site->callers.len };
}

/* `budget` counts the sites that may still be worked out. */
static struct pointee_list pointees_of(struct namer *namer, const struct site *site, size_t *budget)
{
	union hash_value *known = hashmap__findnew(&namer->pointees, (uintptr_t)site, 0);
	if (!known->pointer && *budget) {
		--*budget;
		struct call_chain chain = chain_of(site);
		struct pointee recorded = { .offset = site->displacement,
					    .indexed = site->indexed,
					    .exact = true };
		struct pointees found = { 0 };
		pointers__of_access(namer->pointers, &chain, &recorded, site->base_register,
				    &found);
		struct pointee_list *list = arena__new(&namer->scratch, struct pointee_list, 1);
		arena__keep(&namer->scratch, list, &found.all);
		vec__exit(&found.all);
		known->pointer = list;
	}
	return known->pointer ? *(struct pointee_list *)known->pointer : (struct pointee_list){ 0 };
}

static void add_anchor(struct placer *placer, struct anchor anchor)
{
	uint64_t size = placer->size;
	if (type__is_byte(anchor.type) ||
	    (size && (anchor.offset > size || anchor.type->size > size - anchor.offset)))
		return;
	vec__for_each(known, &placer->anchors) {
		if (known->offset != anchor.offset || !type__equals(known->type, anchor.type))
			continue;
		unsigned doubts = ANCHOR_NEEDS_ARRAY | ANCHOR_SUPPOSED;
		known->flags = ((known->flags | anchor.flags) & ~doubts) |
			       (known->flags & anchor.flags & doubts);
		return;
	}
	if (placer->anchors.len < MAX_ANCHORS)
		vec__push(&placer->anchors, anchor);
}

static bool fits_touch(const struct type *type, uint64_t offset, const struct touch *touch)
{
	const struct use *use = touch->use;
	/* A copy or a fill takes no notice of fields. */
	if (use->flags & ACCESS_SIZE_UNKNOWN || use->size > sizeof(uint64_t))
		return true;
	return type__fits_access(type, offset, use->size);
}

static void anchor_touch(struct placer *placer, const struct touch *touch,
			 const struct pointee *pointee)
{
	const struct type *type = pointee->type;
	int64_t size = (int64_t)type->size;
	struct anchor anchor = { .type = type,
				 .flags = (pointee->indexed ? ANCHOR_INDEXED : 0) |
					  (pointee->own ? ANCHOR_OWN : 0) };
	uint64_t within = pointee->offset;
	if (pointee->offset < 0 || (pointee->offset >= size && !type->open)) {
		within = (pointee->offset % size + size) % size;
		anchor.flags |= ANCHOR_NEEDS_ARRAY;
	}
	bool certain = pointee->exact && !pointee->indexed;
	if (!certain && type__has_array_at(type, within, false)) {
		if (!placer->size)
			return;
		within = type->open ? touch->offset : touch->offset % size;
		anchor.flags = (anchor.flags & ~ANCHOR_INDEXED) | ANCHOR_SUPPOSED;
	} else if (pointee->indexed && placer->size && placer->size % size == 0 &&
		   placer->region->found.kind == OBJECT_HEAP && !type->open) {
		/* The index may carry part of the field's offset. */
		within = touch->offset % size;
	}
	anchor.offset = touch->offset - within;
	if (within <= touch->offset && fits_touch(type, within, touch))
		add_anchor(placer, anchor);
}

static int compare_anchors(const void *left, const void *right)
{
	const struct anchor *a = left;
	const struct anchor *b = right;
	unsigned doubts = ANCHOR_NEEDS_ARRAY | ANCHOR_SUPPOSED;
	if (a->type->open != b->type->open)
		return COMPARE(b->type->open, a->type->open);
	if (a->type->size != b->type->size)
		return COMPARE(b->type->size, a->type->size);
	if (!type__equals(a->type, b->type)) {
		if (type__holds(a->type, 0, b->type) || type__holds(b->type, 0, a->type))
			return type__holds(a->type, 0, b->type) ? -1 : 1;
		return COMPARE(a->flags & doubts, b->flags & doubts)
			       ?: strcmp(a->type->plain->name, b->type->plain->name);
	}
	return COMPARE(a->offset, b->offset);
}

static void gather_anchors(struct placer *placer, size_t *budget)
{
	const struct region *region = placer->region;
	const struct map *map = region->found.place.map;
	if (region->allocation && !(region->shared && map->file_offset)) {
		vec__for_each(pointee, &region->allocation->pointees) {
			if (pointee->offset <= 0 && !pointee->indexed)
				add_anchor(
					placer,
					(struct anchor){ pointee->type, -(uint64_t)pointee->offset,
							 ANCHOR_ALLOCATION |
								 (pointee->own ? ANCHOR_OWN : 0) });
		}
	}
	vec__for_each(touch, &region->touches) {
		struct pointee_list pointees =
			pointees_of(placer->namer, (*touch)->use->code->site, budget);
		vec__for_each(pointee, &pointees)
			anchor_touch(placer, *touch, pointee);
	}
	vec__sort(&placer->anchors, compare_anchors);
}

static bool covers(const struct placement *placement, uint64_t offset)
{
	return offset - placement->offset < placement->size;
}

static const struct placement *innermost_at(const struct region *region, uint64_t offset)
{
	for (size_t i = region->placements.len; i-- > 0;) {
		if (covers(region->placements.items[i], offset))
			return region->placements.items[i];
	}
	return NULL;
}

static void place(struct namer *namer, struct region *region, const struct type *type,
		  uint64_t offset)
{
	struct placement placement = { type, offset, type->size };
	if (type->open)
		placement.size = (region->found.size ?: UINT64_MAX) - offset;
	vec__push(&region->placements, arena__copy(&namer->scratch, &placement, sizeof(placement)));
}

/* Whether `type` at `start` explains the anchors. Casts make those of simple types unreliable. */
static bool explains_anchors(const struct placer *placer, const struct type *type, uint64_t start)
{
	vec__for_each(anchor, &placer->anchors) {
		if (anchor->flags & (ANCHOR_NEEDS_ARRAY | ANCHOR_SUPPOSED) ||
		    type__is_simple(anchor->type) || anchor->offset < start)
			continue;
		uint64_t within = anchor->offset - start;
		if (!type__holds(type, within, anchor->type) &&
		    (type->kind == TYPE_ARRAY || !type__has_array_at(type, within, true)))
			return false;
	}
	return true;
}

static bool explains_touches(const struct placer *placer, const struct type *type, uint64_t start)
{
	vec__for_each(touch, &placer->region->touches) {
		if ((*touch)->offset < start || !fits_touch(type, (*touch)->offset - start, *touch))
			return false;
	}
	return true;
}

static bool was_allocated_by(const struct region *region, enum allocator_call call)
{
	return region->found.block && region->found.block->call == call;
}

/* Whether the evidence makes the region, from `start`, an array of the first anchor's type. */
static bool looks_like_array(const struct placer *placer, uint64_t start)
{
	const struct region *region = placer->region;
	const struct type *type = placer->anchors.items[0].type;
	unsigned flags = 0;
	size_t nr_places = 0;
	uint64_t last = start;
	vec__for_each(anchor, &placer->anchors) {
		if (!type__equals(anchor->type, type))
			continue;
		if ((anchor->offset - start) % type->size)
			return false;
		flags |= anchor->flags;
		last = anchor->offset;
		nr_places++;
	}
	bool multiple = (placer->size - start) % type->size == 0;
	bool heap = region->found.kind == OBJECT_HEAP;
	/* Any struct of counters could pass for an array of them. */
	if (type__is_simple(type))
		return flags & ANCHOR_INDEXED ||
		       (flags & ANCHOR_OWN && flags & (ANCHOR_ALLOCATION | ANCHOR_NEEDS_ARRAY)) ||
		       (flags & ANCHOR_ALLOCATION && was_allocated_by(region, ALLOCATOR_NEW_ARRAY));
	/* A lock that only the C library's own code has typed is most likely a member of something.
	 */
	if (type->library && !(flags & (ANCHOR_OWN | ANCHOR_ALLOCATION)))
		return false;
	if (nr_places > 1 || flags & ANCHOR_INDEXED || (last > start && multiple))
		return true;
	/* `new Derived` may be seen only as its smaller base. */
	bool by_library = region->allocation && region->allocation->by_library;
	if (was_allocated_by(region, ALLOCATOR_NEW) && !by_library && !(flags & ANCHOR_ALLOCATION))
		return false;
	return multiple &&
	       (heap || flags & ANCHOR_NEEDS_ARRAY || !explains_touches(placer, type, start));
}

static bool place_as_array(struct placer *placer)
{
	if (!placer->size || !placer->anchors.len)
		return false;
	const struct anchor *first = placer->anchors.items;
	const struct type *element = first->type;
	/* `new T[n]` may put a count in front of the elements. */
	uint64_t start = 0;
	if (was_allocated_by(placer->region, ALLOCATOR_NEW_ARRAY))
		start = placer->size % element->size;
	uint64_t room = placer->size - start;
	if (element->open || room / element->size < 2 || first->offset < start ||
	    !looks_like_array(placer, start))
		return false;
	const struct type *array = types__array_of(placer->namer->types, element,
						   room % element->size ? 0 : room / element->size);
	if (!array->element || !explains_anchors(placer, array, start) ||
	    (!(first->flags & ANCHOR_ALLOCATION) && !explains_touches(placer, array, start)))
		return false;
	place(placer->namer, placer->region, array, start);
	return true;
}

static bool is_free_for(const struct region *region, const struct anchor *anchor)
{
	const struct placement *around = innermost_at(region, anchor->offset);
	if (around && !type__has_array_at(around->type, anchor->offset - around->offset, true))
		return false;
	if (around && type__holds(around->type, anchor->offset - around->offset, anchor->type))
		return false;
	vec__for_each(placed, &region->placements) {
		if (*placed != around && (*placed)->offset - anchor->offset < anchor->type->size)
			return false;
	}
	return true;
}

static bool stands_alone(const struct placer *placer, const struct anchor *anchor)
{
	if (anchor->flags & ANCHOR_NEEDS_ARRAY)
		return false;
	if (anchor->type->size == placer->size)
		return true;
	if (anchor->flags & ANCHOR_SUPPOSED)
		return !anchor->offset;
	return !type__is_simple(anchor->type);
}

/* Neighbours of one type become an array, numbered from the first that was seen. */
static void place_singly(struct placer *placer)
{
	struct region *region = placer->region;
	for (size_t i = 0; i < placer->anchors.len && region->placements.len < MAX_PLACEMENTS;
	     i++) {
		const struct anchor *first = &placer->anchors.items[i];
		if (!stands_alone(placer, first) || !is_free_for(region, first))
			continue;
		const struct type *type = first->type;
		size_t count = 1;
		while (i + count < placer->anchors.len && !type->open &&
		       first[count].offset == first->offset + count * type->size &&
		       type__equals(first[count].type, type) && is_free_for(region, &first[count]))
			count++;
		if (count > 1)
			type = types__array_of(placer->namer->types, type, count);
		place(placer->namer, region, type, first->offset);
	}
}

/* The region's type if the hint is right, or NULL if it cannot be. */
static const struct type *try_hint(const struct placer *placer, const struct type *hint)
{
	uint64_t largest = placer->anchors.len ? placer->anchors.items[0].type->size : 0;
	if (type__is_byte(hint) || hint->size < largest || placer->size % hint->size)
		return NULL;
	const struct type *type = hint;
	if (hint->size < placer->size)
		type = types__array_of(placer->namer->types, hint, placer->size / hint->size);
	vec__for_each(anchor, &placer->anchors) {
		if (type__equals(anchor->type, hint) && !type__is_simple(hint))
			return NULL;
		if (!(anchor->flags & (ANCHOR_NEEDS_ARRAY | ANCHOR_SUPPOSED)) &&
		    !type__holds(type, anchor->offset, anchor->type))
			return NULL;
	}
	return explains_touches(placer, type, 0) ? type : NULL;
}

static void gather_hints(const struct placer *placer, struct pointees *hints)
{
	const struct region *region = placer->region;
	const struct site *previous = NULL;
	size_t nr_sites = 0;
	vec__for_each(touch, &region->touches) {
		const struct site *site = (*touch)->use->code->site;
		if (site == previous || nr_sites++ >= MAX_HINT_SITES)
			continue;
		previous = site;
		struct call_chain chain = chain_of(site);
		pointers__in_scope(placer->namer->pointers, &chain, hints);
		vec__for_each(caller, &site->callers) {
			chain.ip = *caller - 1;
			pointers__in_scope(placer->namer->pointers, &chain, hints);
		}
	}
	if (region->allocation) {
		vec__for_each(hint, &region->allocation->hints)
			vec__push(&hints->all, *hint);
	}
}

/* Whether an anchor already accounts for the whole region, so that no hint could add to it. */
static bool is_settled(const struct placer *placer)
{
	const struct anchor *first = placer->anchors.items;
	return placer->anchors.len &&
	       (first->flags & ANCHOR_INDEXED || first->type->open ||
		(first->flags & ANCHOR_ALLOCATION && first->flags & ANCHOR_OWN) ||
		(first->type->size == placer->size && !type__is_simple(first->type)));
}

static bool place_by_hint(struct placer *placer)
{
	if (!placer->region->found.block || is_settled(placer))
		return false;
	struct pointees hints = { 0 };
	gather_hints(placer, &hints);
	const struct type *best = NULL;
	const struct type *best_hint = NULL;
	bool ambiguous = false;
	vec__for_each(hint, &hints.all) {
		const struct type *type = try_hint(placer, hint->type);
		if (!type || (best && type__equals(hint->type, best_hint)))
			continue;
		/* A pointer to a number says less than one to a struct of them, and might be the
		 * one. */
		const struct type *inner = hint->type;
		if (!best || hint->type->size > best_hint->size) {
			inner = best_hint;
			best = type;
			best_hint = hint->type;
		}
		ambiguous |= inner && (inner->kind == TYPE_SCALAR || !type__holds(best, 0, inner));
	}
	vec__exit(&hints.all);
	if (!best || ambiguous || (best_hint->kind == TYPE_SCALAR && !placer->anchors.len))
		return false;
	place(placer->namer, placer->region, best, 0);
	return true;
}

static bool touches_raw_bytes(const struct region *region)
{
	vec__for_each(touch, &region->touches) {
		if (type__has_array_at(region->type, (*touch)->offset, true))
			return true;
	}
	return false;
}

static void place_types(struct namer *namer, struct region *region, size_t *budget)
{
	if (region->type) {
		place(namer, region, region->type, 0);
		if (!touches_raw_bytes(region))
			return;
	}
	struct placer placer = { .namer = namer, .region = region, .size = region->found.size };
	gather_anchors(&placer, budget);
	if (!region->type && !(*budget && place_by_hint(&placer)))
		place_as_array(&placer);
	place_singly(&placer);
	vec__exit(&placer.anchors);
}

/* A block that gave no clue has the type of others from the same call stack, if it has their size.
 */
static void share_types(struct namer *namer, struct survey *survey)
{
	struct hashmap known = { 0 };
	vec__for_each(item, &survey->regions) {
		const struct region *region = *item;
		if (region->found.block && region->placements.len == 1)
			hashmap__findnew(&known, region->family, region->found.size)->pointer =
				region->placements.items[0];
	}
	vec__for_each(item, &survey->regions) {
		struct region *region = *item;
		union hash_value *value = hashmap__find(&known, region->family, region->found.size);
		const struct placement *model = value ? value->pointer : NULL;
		if (model && !region->placements.len && model->size == region->found.size)
			place(namer, region, model->type, 0);
	}
	hashmap__exit(&known);
}

void survey__place_types(struct namer *namer, struct survey *survey)
{
	size_t budget = MAX_SITES;
	vec__for_each(region, &survey->regions)
		place_types(namer, *region, &budget);
	share_types(namer, survey);
	vec__for_each(touch, &survey->touches)
		touch->placement = innermost_at(touch->region, touch->offset);
}
