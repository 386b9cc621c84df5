/*
 * Decides which blocks are reported. Each site has a budget. Once that is spent the site rests for
 * a while, and its blocks only leave a word in the shadow.
 */
#pragma once

#include "common/record/preload/stacks.h"

enum {
	MAX_SITE_PROBES = 16,
	/* So many blocks of each variant are reported even while their site rests. */
	REPORTS_PER_VARIANT = 4,
};

struct allocation {
	uintptr_t address;
	size_t size;
	uint8_t call; /* enum allocator_call */
	uint8_t alignment_log2;
	struct frame caller;
};

ALWAYS_INLINE uint64_t site__key(const struct allocation *allocation, uintptr_t outer_caller)
{
	uint64_t kind = allocation->call | allocation->alignment_log2 << 3;
	return channel__hash(channel__hash(allocation->caller.pc, 64) + outer_caller + (kind << 48),
			     64);
}

/* The site with that key, or else the free place for it, or else NULL. */
ALWAYS_INLINE struct site *sites__seek(struct shadow *shadow, uint64_t key)
{
	uint64_t index = key >> (64 - SITE_BITS);
	for (int i = 0; i < MAX_SITE_PROBES; i++, index = (index + 1) % (1 << SITE_BITS)) {
		struct site *site = &shadow->sites[index];
		uint64_t found = atomic_load_explicit(&site->key, memory_order_relaxed);
		if (__builtin_expect(found == key || !found, 1))
			return site;
	}
	return NULL;
}

/* Two frames do not see past a busy wrapper of wrappers, but a rare caller tends to differ here. */
ALWAYS_INLINE _Atomic uint8_t *site__variant(struct site *site, const struct allocation *allocation)
{
	uint64_t traits = allocation->caller.sp % SMALLEST_PAGE + __builtin_clzl(allocation->size);
	return &site->variants[channel__hash(traits, SITE_VARIANT_BITS)];
}

/* The allocation's site if it is known and rests, or NULL. */
ALWAYS_INLINE struct site *sites__find_resting(struct shadow *shadow,
					       const struct allocation *allocation, uint32_t epoch)
{
	union frame_rule rule;
	if (!stacks__find_known_rule(allocation->caller.pc, &rule))
		return NULL;
	uint64_t key = site__key(allocation, frame__return_address(&allocation->caller, rule));
	struct site *site = sites__seek(shadow, key);
	if (!site || atomic_load_explicit(&site->rests_until, memory_order_relaxed) <= epoch)
		return NULL;
	uint8_t nr_reported =
		atomic_load_explicit(site__variant(site, allocation), memory_order_relaxed);
	return nr_reported >= REPORTS_PER_VARIANT ? site : NULL;
}

/* NULL if there are too many sites. */
struct site *sites__findnew(struct shadow *shadow, const struct allocation *allocation);

/* Pays for the report of a block. If it cannot, it returns false and the site rests. */
bool site__pay(struct site *site, const struct allocation *allocation, uint32_t epoch);
