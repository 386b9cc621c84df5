/* Turns what the code says of each address into candidates for the types in its region. */
#include "c2c/analysis/naming/candidates.h"

#include "c2c/analysis/naming/allocation_types.h"
#include "common/base/text.h"

enum {
	MAX_CANDIDATES = 1024
};

static void add_candidate(struct placer *placer, struct type_candidate candidate)
{
	/* Rust's Box::default() allocates one of these, and then fills it. */
	if (candidate.type->library && text__starts_with(candidate.type->tag ?: "", "MaybeUninit<"))
		candidate.type =
			types__first_argument(placer->namer->symbolizer->types, candidate.type);
	uint64_t size = placer->size;
	if ((!candidate.type->size && !candidate.type->open) || type__is_byte(candidate.type) ||
	    (size && (candidate.offset > size || candidate.type->size > size - candidate.offset)))
		return;
	vec__for_each(known, &placer->candidates) {
		if (known->offset != candidate.offset || !type__equals(known->type, candidate.type))
			continue;
		known->flags = ((known->flags | candidate.flags) & ~CANDIDATE_DOUBTS) |
			       (known->flags & candidate.flags & CANDIDATE_DOUBTS);
		return;
	}
	if (placer->candidates.len < MAX_CANDIDATES)
		vec__push(&placer->candidates, candidate);
}

static bool fits_ref(const struct type *type, uint64_t offset, const struct data_ref *ref)
{
	const struct use *use = ref->use;
	/* A copy or a fill takes no notice of fields. */
	if (use->flags & ACCESS_SIZE_UNKNOWN || use->size > sizeof(uint64_t))
		return true;
	return (use->code->site->is_nil_check && !offset) ||
	       type__fits_access(type, offset, use->size);
}

/* The first is the best, since the allocation is asked before the accesses. */
static void note_holder(struct placer *placer, const struct pointee *pointee)
{
	struct typed_region *typed = placer->typed;
	if (typed->region.found.kind == OBJECT_HEAP && !array_holder__exists(&typed->array_holder))
		typed->array_holder = pointee->holder;
}

static void propose_from_ref(struct placer *placer, const struct data_ref *ref,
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
	struct type_candidate candidate = { .type = type,
					    .flags = (pointee->indexed ? CANDIDATE_INDEXED : 0) |
						     (pointee->own ? CANDIDATE_OWN : 0) };
	uint64_t within = pointee->offset;
	if (pointee->offset < 0 || (pointee->offset >= size && !type->open)) {
		within = (pointee->offset % size + size) % size;
		candidate.flags |= CANDIDATE_NEEDS_ARRAY;
	}
	bool certain = pointee->exact && !pointee->indexed;
	if (!certain && type__has_array_at(type, within, false)) {
		if (!placer->size)
			return;
		within = type->open ? ref->offset : ref->offset % size;
		candidate.flags = (candidate.flags & ~CANDIDATE_INDEXED) | CANDIDATE_SUPPOSED;
	} else if (pointee->indexed && placer->size && placer->size % size == 0 &&
		   placer->typed->region.found.kind == OBJECT_HEAP && !type->open) {
		/* The index may carry part of the field's offset. */
		within = ref->offset % size;
	}
	candidate.offset = ref->offset - within;
	if (within <= ref->offset && fits_ref(type, within, ref))
		add_candidate(placer, candidate);
}

static int compare_candidates(const void *left, const void *right)
{
	const struct type_candidate *a = left;
	const struct type_candidate *b = right;
	if (a->type->open != b->type->open)
		return COMPARE(b->type->open, a->type->open);
	if (a->type->size != b->type->size)
		return COMPARE(b->type->size, a->type->size);
	if (!type__equals(a->type, b->type)) {
		if (type__holds(a->type, 0, b->type) || type__holds(b->type, 0, a->type))
			return type__holds(a->type, 0, b->type) ? -1 : 1;
		return COMPARE(a->flags & CANDIDATE_DOUBTS, b->flags & CANDIDATE_DOUBTS)
			       ?: strcmp(a->type->plain->name, b->type->plain->name);
	}
	return COMPARE(a->offset, b->offset);
}

static void propose_from_refs(struct placer *placer, bool in_allocator, size_t *budget)
{
	vec__for_each(ref, &placer->typed->refs) {
		const struct code_location *code = (*ref)->use->code;
		if (code->in_allocator != in_allocator)
			continue;
		struct pointee_list pointees =
			namer__find_pointees(placer->namer, code->site, budget);
		vec__for_each(pointee, &pointees) {
			/* An allocator reaches its headers from the pointer that it was given. */
			if (!in_allocator || pointee->type->library)
				propose_from_ref(placer, *ref, pointee);
		}
	}
}

static bool is_used_by_program(const struct typed_region *typed,
			       const struct type_candidate *candidate)
{
	vec__for_each(ref, &typed->refs) {
		const struct code_location *code = (*ref)->use->code;
		if (!code->in_allocator && !code->own->system &&
		    (*ref)->offset - candidate->offset < candidate->type->size)
			return true;
	}
	return false;
}

/* The allocator's view of a free block says nothing of what the block holds while in use. */
static void propose_from_allocator(struct placer *placer, size_t *budget)
{
	propose_from_refs(placer, true, budget);
	size_t kept = 0;
	vec__for_each(candidate, &placer->candidates) {
		if (!is_used_by_program(placer->typed, candidate))
			placer->candidates.items[kept++] = *candidate;
	}
	placer->candidates.len = kept;
}

void placer__gather_candidates(struct placer *placer, size_t *budget)
{
	propose_from_allocator(placer, budget);
	const struct region *region = &placer->typed->region;
	const struct map *map = region->found.place.map;
	if (region->allocation && !(region->shared && map->file_offset)) {
		const struct allocation_types *types =
			namer__find_allocation_types(placer->namer, region);
		vec__for_each(pointee, &types->pointees) {
			struct type_candidate candidate = {
				pointee->type, -(uint64_t)pointee->offset,
				CANDIDATE_ALLOCATION | (pointee->own ? CANDIDATE_OWN : 0)
			};
			if (pointee->offset > 0 || pointee->indexed)
				continue;
			note_holder(placer, pointee);
			add_candidate(placer, candidate);
		}
	}
	propose_from_refs(placer, false, budget);
	vec__sort(&placer->candidates, compare_candidates);
}

bool placer__explains_refs(const struct placer *placer, const struct type *type, uint64_t start)
{
	vec__for_each(ref, &placer->typed->refs) {
		if ((*ref)->offset < start || !fits_ref(type, (*ref)->offset - start, *ref))
			return false;
	}
	return true;
}
