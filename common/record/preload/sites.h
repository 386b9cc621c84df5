/*
 * Decides which blocks are reported. Each site has a budget. Once that is spent the site rests for
 * a while, and its blocks only leave a word in the shadow.
 */
#pragma once

#include "common/record/preload/stacks.h"

enum {
	CALLER_BITS = 13,
	CALLER_FROM_FP = 1,
	STACK_ALIGNMENT = 16,
};

struct allocation {
	uintptr_t address;
	size_t size;
	uint8_t call; /* enum allocator_call */
	uint8_t alignment_log2;
	struct frame caller;
};

/*
 * Where the callers of the allocation functions keep their own return addresses. Each entry is a
 * caller above 16 bits, which are an offset from its stack pointer or, if odd, its frame pointer.
 */
extern HIDDEN _Atomic uint64_t sites__callers[1 << CALLER_BITS];

ALWAYS_INLINE uint64_t site__key(const struct allocation *allocation, uintptr_t outer_caller)
{
	uint64_t kind = allocation->call | allocation->alignment_log2 << 3;
	return hash__bits(allocation->caller.pc, 64) + outer_caller + (kind << 48);
}

/* Two frames do not see past a busy wrapper of wrappers, but a rare caller tends to differ here. */
ALWAYS_INLINE unsigned site__depth(const struct allocation *allocation)
{
	return allocation->caller.sp / STACK_ALIGNMENT % SITE_DEPTHS;
}

ALWAYS_INLINE bool site__rests(const struct site *site, const struct allocation *allocation,
			       uint32_t epoch)
{
	uint64_t known_depths = atomic_load_explicit(&site->known_depths, memory_order_relaxed);
	return LIKELY(atomic_load_explicit(&site->rests_until, memory_order_relaxed) > epoch) &&
	       LIKELY(known_depths >> site__depth(allocation) & 1);
}

/* Returns NULL unless the caller and the site are both in the first place where they could be. */
ALWAYS_INLINE const struct site *sites__find_at_once(const struct shadow *shadow,
						     const struct allocation *allocation)
{
	const struct frame *caller = &allocation->caller;
	uint64_t entry = atomic_load_explicit(&sites__callers[hash__bits(caller->pc, CALLER_BITS)],
					      memory_order_relaxed);
	if (UNLIKELY(entry >> 16 != caller->pc))
		return NULL;
	uintptr_t base =
		UNLIKELY(entry & CALLER_FROM_FP) ? caller->fp - CALLER_FROM_FP : caller->sp;
	uintptr_t outer_caller = *(const uintptr_t *)(base + (uint16_t)entry);
	uint64_t key = site__key(allocation, frame__code_address(outer_caller));
	const struct site *site = &shadow->sites[hash__bits(key, SITE_BITS)];
	return LIKELY(atomic_load_explicit(&site->key, memory_order_relaxed) == key) ? site : NULL;
}

/* The return address of the allocation's caller, or 0 if it is unknown. */
uintptr_t sites__find_outer_caller(const struct allocation *allocation);

/* NULL if there are too many sites. */
struct site *sites__findnew(struct shadow *shadow, const struct allocation *allocation,
			    uintptr_t outer_caller);

/* Pays for the report of a block. If it cannot, it returns false and the site rests. */
bool sites__pay(struct shadow *shadow, struct site *site, const struct allocation *allocation);

/* Call once objects may have been unloaded. */
void sites__forget_code(void);
