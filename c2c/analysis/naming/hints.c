/*
 * Hints are types that are merely at hand, such as what a pointer in scope points to. One is
 * believed only if it alone fits the region's size, every access and every candidate.
 */
#include "c2c/analysis/naming/hints.h"

#include "c2c/analysis/naming/allocation_types.h"

enum {
	MAX_HINT_SITES = 8
};

/*
 * What fills the block, if the hint can: itself, or an array of it. Go rounds a size up to its
 * class, by less than 16 bytes or an eighth, and so its blocks are too loose a fit for arrays.
 */
static const struct type *fill_block(const struct placer *placer, const struct type *hint)
{
	uint64_t size = placer->size;
	if (data_object__is_collected(&placer->typed->region.found))
		return hint->kind == TYPE_STRUCT &&
				       size - hint->size < MAX(size <= 32 ? 8 : 16, size / 8)
			       ? hint
			       : NULL;
	if (size % hint->size)
		return NULL;
	return hint->size == size
		       ? hint
		       : types__array_of(placer->namer->symbolizer->types, hint, size / hint->size);
}

/* The region's type if the hint is right, or NULL if it cannot be. */
static const struct type *try_hint(const struct placer *placer, const struct type *hint)
{
	uint64_t largest = placer->candidates.len ? placer->candidates.items[0].type->size : 0;
	const struct type *type = hint->size && !type__is_byte(hint) && hint->size >= largest
					  ? fill_block(placer, hint)
					  : NULL;
	if (!type)
		return NULL;
	vec__for_each(candidate, &placer->candidates) {
		if (type__equals(candidate->type, hint) && !type__is_simple(hint))
			return NULL;
		if (!(candidate->flags & CANDIDATE_DOUBTS) &&
		    !type__holds(type, candidate->offset, candidate->type))
			return NULL;
	}
	return placer__explains_refs(placer, type, 0) ? type : NULL;
}

static void gather_hints(const struct placer *placer, struct pointees *hints)
{
	const struct region *region = &placer->typed->region;
	const struct site *previous = NULL;
	size_t nr_sites = 0;
	vec__for_each(ref, &placer->typed->refs) {
		const struct site *site = (*ref)->use->code->site;
		if (site == previous || nr_sites++ >= MAX_HINT_SITES)
			continue;
		previous = site;
		struct call_chain chain = site__chain(site);
		pointers__in_scope(placer->namer->symbolizer->pointers, &chain, hints);
		vec__for_each(caller, &site->callers) {
			chain.ip = *caller - 1;
			pointers__in_scope(placer->namer->symbolizer->pointers, &chain, hints);
		}
	}
	if (region->allocation) {
		const struct allocation_types *types =
			namer__find_allocation_types(placer->namer, region);
		vec__for_each(hint, &types->hints)
			vec__push(&hints->all, *hint);
	}
}

/* Whether a candidate already accounts for the whole region, so that no hint could add to it. */
static bool is_settled(const struct placer *placer)
{
	const struct type_candidate *first = placer->candidates.items;
	return placer->candidates.len &&
	       (first->flags & CANDIDATE_INDEXED || first->type->open ||
		(first->flags & CANDIDATE_ALLOCATION && first->flags & CANDIDATE_OWN) ||
		(first->type->size == placer->size && !type__is_simple(first->type)));
}

const struct type *placer__type_by_hint(const struct placer *placer)
{
	if (!placer->typed->region.found.block || is_settled(placer))
		return NULL;
	struct pointees hints = { 0 };
	gather_hints(placer, &hints);
	const struct type *best = NULL;
	const struct type *best_hint = NULL;
	bool ambiguous = false;
	vec__for_each(hint, &hints.all) {
		const struct type *type = try_hint(placer, hint->type);
		if (!type || (best && type__equals(hint->type, best_hint)))
			continue;
		/* A struct wins over its first member, unless that is a mere number. */
		const struct type *inner = hint->type;
		if (!best || hint->type->size > best_hint->size) {
			inner = best_hint;
			best = type;
			best_hint = hint->type;
		}
		ambiguous |= inner && (inner->kind == TYPE_SCALAR || !type__holds(best, 0, inner));
	}
	vec__exit(&hints.all);
	if (!best || ambiguous || (best_hint->kind == TYPE_SCALAR && !placer->candidates.len))
		return NULL;
	return best;
}
