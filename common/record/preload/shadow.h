/*
 * What is kept of the blocks that are too many to report: a word for each, in a table that mirrors
 * the heap. Writing it takes no clock, lock or system call. The recorder looks at the few words
 * that samples lead it to.
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum {
	SHADOW_BITS = 23,
	SHADOW_GRANULE_SHIFT = 4,
	SHADOW_MAX_SIZE = 1 << 16,
	SITE_BITS = 14,
	SITE_FRAMES = 2,
	SITE_VARIANT_BITS = 5,
	NR_EPOCHS = 1 << 10,
};

/* The fields of a word, from the lowest bit. */
enum {
	SHADOW_LIVE = 1 << 0,
	SHADOW_REPORTED = 1 << 1, /* the recorder knows the block, and must hear of its end */
	SHADOW_EPOCH_SHIFT = 2,
	SHADOW_SITE_SHIFT = 12,
	SHADOW_SIZE_SHIFT = 26,
	SHADOW_TAG_SHIFT = 42,
};

/* The calls of one allocation function that share their innermost frames. */
struct __attribute__((aligned(64))) site {
	_Atomic uint64_t key;
	_Atomic uint32_t rests_until;  /* an epoch; until then its blocks go unreported */
	_Atomic uint32_t wanted_until; /* likewise; the recorder found its brief blocks contended */
	/* The blocks reported, by a hash of their size and their stack's depth. */
	_Atomic uint8_t variants[1 << SITE_VARIANT_BITS];
	_Atomic uint64_t budget;
	_Atomic uint64_t wanted_budget;
};

struct site_facts {
	uint64_t frames[SITE_FRAMES]; /* the second is 0 if it is unknown */
	uint8_t call;		      /* enum allocator_call */
	uint8_t alignment_log2;
};

struct shadow {
	/* A coarse clock, which costs a load. Its ends are exact, and repeat after NR_EPOCHS. */
	_Atomic uint32_t epoch;
	_Atomic bool is_used;
	_Atomic uint64_t epoch_ends[NR_EPOCHS] __attribute__((aligned(128)));
	struct site sites[1 << SITE_BITS];
	struct site_facts site_facts[1 << SITE_BITS];
	_Atomic uint64_t words[1 << SHADOW_BITS];
};

static inline uint64_t shadow__window_of(uint64_t address)
{
	return address >> (SHADOW_BITS + SHADOW_GRANULE_SHIFT);
}

/* Arenas start at round addresses, so each window of the heap is rotated by another amount. */
static inline _Atomic uint64_t *shadow__word_at(struct shadow *shadow, uint64_t address)
{
	const uint64_t rotation = 0x4f1bc0; /* the golden ratio of the table, in whole lines */
	uint64_t index = (address >> SHADOW_GRANULE_SHIFT) + shadow__window_of(address) * rotation;
	return &shadow->words[index % (1 << SHADOW_BITS)];
}

/* With the word's place, it gives back a 48-bit address that is a multiple of 8. Never 0. */
static inline uint64_t shadow__tag_of(uint64_t address)
{
	return ((shadow__window_of(address) + 1) << 1 | (address >> 3 & 1)) << SHADOW_TAG_SHIFT;
}

static inline bool shadow_word__is_of(uint64_t word, uint64_t address)
{
	return (word ^ shadow__tag_of(address)) >> SHADOW_TAG_SHIFT == 0;
}

static inline uint64_t shadow_word__new(uint64_t address, uint64_t size, uint64_t site,
					uint64_t epoch)
{
	return shadow__tag_of(address) | (size - 1) << SHADOW_SIZE_SHIFT |
	       site << SHADOW_SITE_SHIFT | epoch % NR_EPOCHS << SHADOW_EPOCH_SHIFT | SHADOW_LIVE;
}

static inline uint64_t shadow_word__size(uint64_t word)
{
	return (word >> SHADOW_SIZE_SHIFT) % SHADOW_MAX_SIZE + 1;
}

static inline uint32_t shadow_word__site(uint64_t word)
{
	return (word >> SHADOW_SITE_SHIFT) % (1 << SITE_BITS);
}

static inline uint32_t shadow_word__epoch(uint64_t word)
{
	return (word >> SHADOW_EPOCH_SHIFT) % NR_EPOCHS;
}
