/*
 * What is kept of the blocks that are too many to report: a word for each, in a table that mirrors
 * the heap. Writing it takes no clock, lock or system call. The recorder looks at the few words
 * that samples lead it to.
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "common/base/hashmap.h"

enum {
	SHADOW_BITS = 23,
	SHADOW_GRANULE_SHIFT = 4,
	SHADOW_MAX_SIZE = UINT16_MAX,
	SITE_BITS = 14,
	SITE_FRAMES = 2,
	SITE_DEPTHS = 64,
	NR_EPOCHS = 1 << 9,
	FILTER_BITS = 20,
	LARGEST_PAGE = 1 << 16,
};

/* The fields of a word. The bits of the address that its place does not give stay where they are.
 */
enum {
	SHADOW_LIVE = 1 << 0,
	SHADOW_REPORTED = 1 << 1, /* the recorder knows the block, and must hear of its end */
	SHADOW_WRITTEN = 1 << 2,
	SHADOW_EPOCH_SHIFT = 4,
	SHADOW_SITE_SHIFT = 13,
	SHADOW_SIZE_SHIFT = 48,
};

#define SHADOW_ADDRESS_BITS UINT64_C(0xfffff8000008)

/* The calls of one allocation function that share their innermost frames. */
struct __attribute__((aligned(32))) site {
	_Atomic uint64_t key;
	/* A bit for each stack depth, modulo SITE_DEPTHS, from which enough has been reported. */
	_Atomic uint64_t known_depths;
	_Atomic uint32_t rests_until; /* an epoch; until then its blocks go unreported */
	uint32_t word;		      /* what the words of its live blocks have in common */
	/* An epoch; until then the recorder wants its blocks, which are brief and contended. */
	_Atomic uint32_t wanted_until;
};

struct site_facts {
	uint64_t frames[SITE_FRAMES]; /* the second is 0 if it is unknown */
	uint8_t call;		      /* enum allocator_call */
	uint8_t alignment_log2;
	/* The rest is the library's own. */
	_Atomic uint64_t budget;
	_Atomic uint8_t nr_for_depths;
	_Atomic uint8_t nr_reported[SITE_DEPTHS];
};

/* A bit for each hash of an address. It is never cleared. */
struct address_filter {
	_Atomic uint64_t bits[(1 << FILTER_BITS) / 64];
};

struct shadow {
	/* A coarse clock, which costs a load. Its ends are exact, and repeat after NR_EPOCHS. */
	_Atomic uint32_t epoch;
	_Atomic bool is_used;
	_Atomic uint64_t epoch_ends[NR_EPOCHS] __attribute__((aligned(128)));
	struct site sites[1 << SITE_BITS];
	struct site_facts site_facts[1 << SITE_BITS];
	struct address_filter adopted; /* by the recorder; a later block may take such a word */
	uint8_t gap[LARGEST_PAGE];     /* so that the words can be given back in whole pages */
	_Atomic uint64_t words[1 << SHADOW_BITS];
};

static inline bool address_filter__may_hold(const struct address_filter *filter, uint64_t address)
{
	uint64_t bit = hash__bits(address, FILTER_BITS);
	return filter->bits[bit / 64] >> bit % 64 & 1;
}

static inline void address_filter__add(struct address_filter *filter, uint64_t address)
{
	uint64_t bit = hash__bits(address, FILTER_BITS);
	if (!address_filter__may_hold(filter, address))
		filter->bits[bit / 64] |= UINT64_C(1) << bit % 64;
}

/* Arenas start at round addresses, so each window of the heap is rotated by another amount. */
static inline _Atomic uint64_t *shadow__word_at(struct shadow *shadow, uint64_t address)
{
	const uint32_t rotation = 0x4f1bc0; /* the golden ratio of the table, in whole lines */
	uint32_t window = address >> (SHADOW_BITS + SHADOW_GRANULE_SHIFT);
	uint32_t index = (address >> SHADOW_GRANULE_SHIFT) + window * rotation;
	return &shadow->words[index % (1 << SHADOW_BITS)];
}

/* Whether it is the word of a block at `address`, and has none of `flags`. */
static inline bool shadow_word__is_of(uint64_t word, uint64_t address, uint64_t flags)
{
	return ((word ^ address) & (SHADOW_ADDRESS_BITS | SHADOW_WRITTEN | flags)) ==
	       SHADOW_WRITTEN;
}

static inline uint64_t shadow_word__new(uint64_t address, uint64_t size, const struct site *site,
					uint32_t epoch)
{
	return (address & SHADOW_ADDRESS_BITS) | size << SHADOW_SIZE_SHIFT | site->word |
	       epoch % NR_EPOCHS << SHADOW_EPOCH_SHIFT;
}

static inline uint64_t shadow_word__size(uint64_t word)
{
	return word >> SHADOW_SIZE_SHIFT;
}

static inline uint32_t shadow_word__site(uint64_t word)
{
	return (word >> SHADOW_SITE_SHIFT) % (1 << SITE_BITS);
}

static inline uint32_t shadow_word__epoch(uint64_t word)
{
	return (word >> SHADOW_EPOCH_SHIFT) % NR_EPOCHS;
}
