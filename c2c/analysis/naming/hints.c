/*
 * Hints are types that are merely at hand, such as what a pointer in scope points to. One is
 * believed only if it alone fits the region's size, every access and every anchor.
 */
#include "c2c/analysis/naming/placer.h"

enum {
	MAX_HINT_SITES = 8
};

/* The region's type if the hint is right, or NULL if it cannot be. */
static const struct type *try_hint(const struct placer *placer, const struct type *hint)
{
	uint64_t largest = placer->anchors.len ? placer->anchors.items[0].type->size : 0;
	if (!hint->size || type__is_byte(hint) || hint->size < largest || placer->size % hint->size)
		return NULL;
	const struct type *type = hint;
	if (hint->size < placer->size)
		type = types__array_of(placer->namer->types, hint, placer->size / hint->size);
	vec__for_each(anchor, &placer->anchors) {
		if (type__equals(anchor->type, hint) && !type__is_simple(hint))
			return NULL;
		if (!(anchor->flags & ANCHOR_DOUBTS) &&
		    !type__holds(type, anchor->offset, anchor->type))
			return NULL;
	}
	return placer__explains_touches(placer, type, 0) ? type : NULL;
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
		struct call_chain chain = site__chain(site);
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

const struct type *placer__type_by_hint(const struct placer *placer)
{
	/* The size of a collected block is rounded, and so proves nothing. */
	if (!placer->region->allocation || is_settled(placer))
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
	if (!best || ambiguous || (best_hint->kind == TYPE_SCALAR && !placer->anchors.len))
		return NULL;
	return best;
}
