/* Turns what the code says of each address into claims about the region. */
#include "c2c/analysis/naming/placer.h"
#include "common/base/text.h"

enum {
	MAX_ANCHORS = 1024
};

struct pointee_list namer__find_pointees(struct namer *namer, const struct site *site,
					 size_t *budget)
{
	union hash_value *known = hashmap__findnew(&namer->pointees, (uintptr_t)site, 0);
	if (!known->pointer && *budget) {
		--*budget;
		struct call_chain chain = site__chain(site);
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
	/* Rust's Box::default() allocates one of these, and then fills it. */
	if (anchor.type->library && text__starts_with(anchor.type->tag ?: "", "MaybeUninit<"))
		anchor.type = types__first_argument(placer->namer->types, anchor.type);
	uint64_t size = placer->size;
	if ((!anchor.type->size && !anchor.type->open) || type__is_byte(anchor.type) ||
	    (size && (anchor.offset > size || anchor.type->size > size - anchor.offset)))
		return;
	vec__for_each(known, &placer->anchors) {
		if (known->offset != anchor.offset || !type__equals(known->type, anchor.type))
			continue;
		known->flags = ((known->flags | anchor.flags) & ~ANCHOR_DOUBTS) |
			       (known->flags & anchor.flags & ANCHOR_DOUBTS);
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
	return (use->code->site->is_nil_check && !offset) ||
	       type__fits_access(type, offset, use->size);
}

/* The first is the best, since the allocation is asked before the accesses. */
static void note_holder(struct placer *placer, const struct pointee *pointee)
{
	struct region *region = placer->region;
	if (region->found.kind == OBJECT_HEAP && !array_holder__exists(&region->array_holder))
		region->array_holder = pointee->holder;
}

static void anchor_touch(struct placer *placer, const struct touch *touch,
			 const struct pointee *pointee)
{
	/* The way to a virtual base goes through the vtable, and looks like an index. */
	if (pointee->type->as_base && pointee->indexed)
		return;
	const struct type *type = pointee->type;
	if (type->size != placer->size)
		type = type__as_base(type);
	note_holder(placer, pointee);
	int64_t size = (int64_t)MAX(type->size, 1);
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
	if (a->type->open != b->type->open)
		return COMPARE(b->type->open, a->type->open);
	if (a->type->size != b->type->size)
		return COMPARE(b->type->size, a->type->size);
	if (!type__equals(a->type, b->type)) {
		if (type__holds(a->type, 0, b->type) || type__holds(b->type, 0, a->type))
			return type__holds(a->type, 0, b->type) ? -1 : 1;
		return COMPARE(a->flags & ANCHOR_DOUBTS, b->flags & ANCHOR_DOUBTS)
			       ?: strcmp(a->type->plain->name, b->type->plain->name);
	}
	return COMPARE(a->offset, b->offset);
}

static void anchor_touches(struct placer *placer, bool in_allocator, size_t *budget)
{
	vec__for_each(touch, &placer->region->touches) {
		const struct code_location *code = (*touch)->use->code;
		if (code->in_allocator != in_allocator)
			continue;
		struct pointee_list pointees =
			namer__find_pointees(placer->namer, code->site, budget);
		vec__for_each(pointee, &pointees) {
			/* An allocator reaches its headers from the pointer that it was given. */
			if (!in_allocator || pointee->type->library)
				anchor_touch(placer, *touch, pointee);
		}
	}
}

static bool is_used_by_program(const struct region *region, const struct anchor *anchor)
{
	vec__for_each(touch, &region->touches) {
		const struct code_location *code = (*touch)->use->code;
		if (!code->in_allocator && !code->own->system &&
		    (*touch)->offset - anchor->offset < anchor->type->size)
			return true;
	}
	return false;
}

/* The allocator's view of a free block says nothing of what the block holds while in use. */
static void anchor_allocator(struct placer *placer, size_t *budget)
{
	anchor_touches(placer, true, budget);
	size_t kept = 0;
	vec__for_each(anchor, &placer->anchors) {
		if (!is_used_by_program(placer->region, anchor))
			placer->anchors.items[kept++] = *anchor;
	}
	placer->anchors.len = kept;
}

void placer__gather_anchors(struct placer *placer, size_t *budget)
{
	anchor_allocator(placer, budget);
	const struct region *region = placer->region;
	const struct map *map = region->found.place.map;
	if (region->allocation && !(region->shared && map->file_offset)) {
		vec__for_each(pointee, &region->allocation->pointees) {
			struct anchor anchor = { pointee->type, -(uint64_t)pointee->offset,
						 ANCHOR_ALLOCATION |
							 (pointee->own ? ANCHOR_OWN : 0) };
			if (pointee->offset > 0 || pointee->indexed)
				continue;
			note_holder(placer, pointee);
			add_anchor(placer, anchor);
		}
	}
	anchor_touches(placer, false, budget);
	vec__sort(&placer->anchors, compare_anchors);
}

bool placer__explains_touches(const struct placer *placer, const struct type *type, uint64_t start)
{
	vec__for_each(touch, &placer->region->touches) {
		if ((*touch)->offset < start || !fits_touch(type, (*touch)->offset - start, *touch))
			return false;
	}
	return true;
}
