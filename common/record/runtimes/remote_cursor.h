/*
 * A bounded series of reads from another process, whose memory may hold anything. As with a cursor,
 * a read that fails gives zeroes and sets `failed`, so a caller follows a chain of pointers and
 * checks once.
 */
#pragma once

#include "common/decode/regs.h"

enum {
	REMOTE_CURSOR_WINDOW_BYTES = 512,
};

struct remote_cursor {
	const struct memory_reader *memory;
	unsigned int reads_left;
	bool failed;
	uint64_t window_vaddr;
	size_t window_size;
	uint8_t window[REMOTE_CURSOR_WINDOW_BYTES];
};

void remote_cursor__init(struct remote_cursor *remote, const struct memory_reader *memory,
			 unsigned int max_reads);

/* Copies a structure at once, and serves its fields from that copy until the next such call. */
void remote_cursor__prefetch(struct remote_cursor *remote, uint64_t vaddr, uint64_t size);

/* For an address that is only a guess: a failure leaves `failed` alone. */
bool remote_cursor__try(struct remote_cursor *remote, uint64_t vaddr, void *to, size_t size);

bool remote_cursor__copy(struct remote_cursor *remote, uint64_t vaddr, void *to, size_t size);

/* An unsigned number of up to 8 bytes. */
uint64_t remote_cursor__number(struct remote_cursor *remote, uint64_t vaddr, size_t size);

/* A C string, cut to fit. */
bool remote_cursor__string(struct remote_cursor *remote, uint64_t vaddr, char *to, size_t size);

static inline uint8_t remote_cursor__u8(struct remote_cursor *remote, uint64_t vaddr)
{
	return remote_cursor__number(remote, vaddr, sizeof(uint8_t));
}

static inline uint16_t remote_cursor__u16(struct remote_cursor *remote, uint64_t vaddr)
{
	return remote_cursor__number(remote, vaddr, sizeof(uint16_t));
}

static inline uint32_t remote_cursor__u32(struct remote_cursor *remote, uint64_t vaddr)
{
	return remote_cursor__number(remote, vaddr, sizeof(uint32_t));
}

static inline uint64_t remote_cursor__u64(struct remote_cursor *remote, uint64_t vaddr)
{
	return remote_cursor__number(remote, vaddr, sizeof(uint64_t));
}
