/* A made-up address space of one mapping. */
#pragma once

#include "common/record/runtimes/remote_cursor.h"
#include "tests/support/unit.h"

#define MEMORY_START UINT64_C(0x10000000)

enum {
	MEMORY_SIZE = 1 << 18,
	ENOUGH_READS = 10000,
};

static struct {
	uint8_t bytes[MEMORY_SIZE];
	uint64_t next; /* for memory__alloc() */
	unsigned int nr_reads;
	void (*before_read)(uint64_t vaddr);
} memory;

static inline bool memory__read(void *ctx UNUSED, uint64_t vaddr, void *to, size_t size)
{
	uint64_t offset = vaddr - MEMORY_START;
	memory.nr_reads++;
	if (memory.before_read)
		memory.before_read(vaddr);
	if (offset >= MEMORY_SIZE || size > MEMORY_SIZE - offset)
		return false;
	memcpy(to, memory.bytes + offset, size);
	return true;
}

static const struct memory_reader memory_reader = { .read = memory__read };

static inline void memory__reset(void)
{
	memset(&memory, 0, sizeof(memory));
	memory.next = MEMORY_START;
}

static inline uint64_t memory__alloc(size_t size)
{
	uint64_t vaddr = memory.next;
	memory.next += ROUND_UP(size, sizeof(uint64_t));
	require(memory.next <= MEMORY_START + MEMORY_SIZE);
	return vaddr;
}

static inline void memory__write(uint64_t vaddr, const void *bytes, size_t size)
{
	require(vaddr - MEMORY_START <= MEMORY_SIZE - size);
	memcpy(memory.bytes + (vaddr - MEMORY_START), bytes, size);
}

static inline void memory__put(uint64_t vaddr, size_t size, uint64_t number)
{
	memory__write(vaddr, &number, size);
}

static inline uint64_t memory__add(const void *bytes, size_t size)
{
	uint64_t vaddr = memory__alloc(size);
	memory__write(vaddr, bytes, size);
	return vaddr;
}

static inline uint64_t memory__add_string(const char *text)
{
	return memory__add(text, strlen(text) + 1);
}

/* Lasts until the next call. */
static inline struct remote_cursor *memory__cursor(void)
{
	static struct remote_cursor remote;
	remote_cursor__init(&remote, &memory_reader, ENOUGH_READS);
	return &remote;
}
