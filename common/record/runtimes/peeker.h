/*
 * A bounded series of reads from another process, whose memory may hold anything. As with a cursor,
 * a read that fails gives zeroes and sets `failed`, so a caller follows a chain of pointers and
 * checks once.
 */
#pragma once

#include "common/decode/regs.h"

enum {
	PEEKER_WINDOW_BYTES = 512,
};

struct peeker {
	const struct memory_reader *memory;
	unsigned int reads_left;
	bool failed;
	uint64_t window_vaddr;
	size_t window_size;
	uint8_t window[PEEKER_WINDOW_BYTES];
};

void peeker__init(struct peeker *peeker, const struct memory_reader *memory,
		  unsigned int max_reads);

/* Copies a structure at once, and serves its fields from that copy until the next such call. */
void peeker__prefetch(struct peeker *peeker, uint64_t vaddr, uint64_t size);

/* For an address that is only a guess: a failure leaves `failed` alone. */
bool peeker__try(struct peeker *peeker, uint64_t vaddr, void *to, size_t size);

bool peeker__copy(struct peeker *peeker, uint64_t vaddr, void *to, size_t size);

/* An unsigned number of up to 8 bytes. */
uint64_t peeker__number(struct peeker *peeker, uint64_t vaddr, size_t size);

/* A C string, cut to fit. */
bool peeker__string(struct peeker *peeker, uint64_t vaddr, char *to, size_t size);

static inline uint8_t peeker__u8(struct peeker *peeker, uint64_t vaddr)
{
	return peeker__number(peeker, vaddr, sizeof(uint8_t));
}

static inline uint16_t peeker__u16(struct peeker *peeker, uint64_t vaddr)
{
	return peeker__number(peeker, vaddr, sizeof(uint16_t));
}

static inline uint32_t peeker__u32(struct peeker *peeker, uint64_t vaddr)
{
	return peeker__number(peeker, vaddr, sizeof(uint32_t));
}

static inline uint64_t peeker__u64(struct peeker *peeker, uint64_t vaddr)
{
	return peeker__number(peeker, vaddr, sizeof(uint64_t));
}
