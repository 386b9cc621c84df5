/*
 * What the wrappers of the allocation functions call. A block is reported after the allocator has
 * handed it out and before it takes it back, so the reports on one address are in time order.
 *
 * The inline parts serve the blocks of sites that rest, which are nearly all in a busy program.
 */
#pragma once

#include "common/event/payload.h"
#include "common/record/preload/sites.h"

/* The fields of an allocation, apart so that they stay in registers. Returns `address`. */
void *tracker__consider_allocation(void *address, size_t size, uint16_t kind, uintptr_t pc,
				   uintptr_t sp, uintptr_t fp);
void tracker__consider_release(uintptr_t address);

/* NULL until a site first rests. */
ALWAYS_INLINE struct shadow *tracker__shadow(void)
{
	return atomic_load_explicit(process.shadow, memory_order_relaxed);
}

ALWAYS_INLINE bool allocation__fits_shadow(const struct allocation *allocation)
{
	return allocation->call != ALLOCATOR_MMAP && allocation->size <= SHADOW_MAX_SIZE;
}

ALWAYS_INLINE void shadow__add(struct shadow *shadow, const struct allocation *allocation,
			       const struct site *site, uint32_t epoch, uint64_t flags)
{
	_Atomic uint64_t *place = shadow__word_at(shadow, allocation->address);
	uint64_t word = shadow_word__new(allocation->address, allocation->size, site, epoch);
	atomic_store_explicit(place, word | flags, memory_order_release);
}

ALWAYS_INLINE bool shadow__add_if_resting(struct shadow *shadow,
					  const struct allocation *allocation,
					  const struct site *site)
{
	uint32_t epoch = atomic_load_explicit(&shadow->epoch, memory_order_relaxed);
	if (!site || !site__rests(site, allocation, epoch))
		return false;
	shadow__add(shadow, allocation, site, epoch, 0);
	return true;
}

/* Use in the exported function itself. Returns `address`, which may be NULL: no sample
 * leads to the word of that. */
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
	struct shadow *shadow = tracker__shadow();
	if (LIKELY(shadow) && LIKELY(allocation__fits_shadow(&allocation)) &&
	    shadow__add_if_resting(shadow, &allocation, sites__find_at_once(shadow, &allocation)))
		return address;
	return tracker__consider_allocation(address, size, call | allocation.alignment_log2 << 8,
					    allocation.caller.pc, allocation.caller.sp,
					    allocation.caller.fp);
}

/* Returns false if the release needs more. */
ALWAYS_INLINE bool tracker__end_if_unreported(const void *block)
{
	struct shadow *shadow = tracker__shadow();
	if (UNLIKELY(!shadow))
		return false;
	_Atomic uint64_t *place = shadow__word_at(shadow, (uintptr_t)block);
	uint64_t word = atomic_load_explicit(place, memory_order_relaxed);
	if (UNLIKELY(!shadow_word__is_of(word, (uintptr_t)block, SHADOW_REPORTED)))
		return false;
	atomic_store_explicit(place, word & ~(uint64_t)SHADOW_LIVE, memory_order_relaxed);
	return true;
}

/* Call before the allocator takes a block back. A second call does no harm. */
ALWAYS_INLINE void tracker__releasing(const void *block)
{
	if (block && !tracker__end_if_unreported(block))
		tracker__consider_release((uintptr_t)block);
}

/* Call before the range is unmapped. */
void tracker__unmapped(const void *address, size_t size);

/* These two are for a caller that has turned the other threads away. */

/* Releases may have gone unseen, so no block so far keeps its name. */
void tracker__doubt_all(void);

/* Call last of all, so that no block keeps a name whose end will go unreported. */
void tracker__withdrawn(void);
