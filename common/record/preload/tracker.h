/*
 * What the wrappers of the allocation functions call. A block is reported after the allocator has
 * handed it out and before it takes it back, so the reports on one address are in time order.
 *
 * The inline parts serve the blocks of sites that rest, which are nearly all in a busy program.
 */
#pragma once

#include "common/event/payload.h"
#include "common/record/preload/sites.h"

void tracker__consider_allocation(const struct allocation *allocation);
void tracker__consider_release(uintptr_t address);

/* NULL until a site first rests. */
ALWAYS_INLINE struct shadow *tracker__shadow(void)
{
	struct presence *presence = process.presence;
	return presence ? atomic_load_explicit(&presence->shadow, memory_order_relaxed) : NULL;
}

ALWAYS_INLINE bool allocation__fits_shadow(const struct allocation *allocation)
{
	return allocation->call != ALLOCATOR_MMAP && allocation->size - 1 < SHADOW_MAX_SIZE;
}

/* A word that the recorder relies on keeps its place, and the new block goes without. */
ALWAYS_INLINE void shadow__add(struct shadow *shadow, const struct allocation *allocation,
			       const struct site *site, uint32_t epoch, uint64_t flags)
{
	_Atomic uint64_t *place = shadow__word_at(shadow, allocation->address);
	uint64_t word = shadow_word__new(allocation->address, allocation->size,
					 site - shadow->sites, epoch);
	if (!(atomic_load_explicit(place, memory_order_relaxed) & SHADOW_REPORTED))
		atomic_store_explicit(place, word | flags, memory_order_release);
}

ALWAYS_INLINE bool tracker__add_if_resting(const struct allocation *allocation)
{
	struct shadow *shadow = tracker__shadow();
	if (!shadow || !allocation__fits_shadow(allocation))
		return false;
	uint32_t epoch = atomic_load_explicit(&shadow->epoch, memory_order_relaxed);
	const struct site *site = sites__find_resting(shadow, allocation, epoch);
	if (site)
		shadow__add(shadow, allocation, site, epoch, 0);
	return site;
}

/* Use in the exported function itself. Returns `address`, which may be NULL. */
ALWAYS_INLINE void *tracker__allocated(void *address, size_t size, size_t alignment,
				       enum allocator_call call)
{
	struct allocation allocation = {
		.address = (uintptr_t)address,
		.size = size,
		.call = call,
		.alignment_log2 = alignment ? __builtin_ctzl(alignment) : 0,
		.caller = frame__of_caller(),
	};
	if (address && __builtin_expect(!tracker__add_if_resting(&allocation), 0)) {
		/* The copy lets the original stay in registers. */
		struct allocation copy = allocation;
		tracker__consider_allocation(&copy);
	}
	return address;
}

/* Call before the allocator takes a block back. A second call does no harm. */
ALWAYS_INLINE void tracker__releasing(const void *block)
{
	uintptr_t address = (uintptr_t)block;
	struct shadow *shadow = tracker__shadow();
	if (__builtin_expect(shadow != NULL, 1)) {
		_Atomic uint64_t *place = shadow__word_at(shadow, address);
		uint64_t word = atomic_load_explicit(place, memory_order_relaxed);
		if (shadow_word__is_of(word, address) && !(word & SHADOW_REPORTED)) {
			atomic_store_explicit(place, word & ~(uint64_t)SHADOW_LIVE,
					      memory_order_relaxed);
			return;
		}
	}
	if (address)
		tracker__consider_release(address);
}

/* Call before the range is unmapped. */
void tracker__unmapped(const void *address, size_t size);

/* These two are for a caller that has turned the other threads away. */

/* Releases may have gone unseen, so no block so far keeps its name. */
void tracker__doubt_all(void);

/* Call last of all, so that no block keeps a name whose end will go unreported. */
void tracker__withdrawn(void);
