/*
 * Bounds-checked reading of untrusted bytes, at any alignment and in either byte order. A read past
 * the end gives zero and sets `overrun`, so a parser reads a whole structure and checks once.
 */
#pragma once

#include <byteswap.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct cursor {
	const uint8_t *next;
	size_t remaining;
	bool swap; /* the bytes are in the other order than this machine's */
	bool overrun;
};

static inline struct cursor cursor__over(const void *bytes, size_t size, bool swap)
{
	return (struct cursor){ .next = bytes, .remaining = size, .swap = swap };
}

/* Steps over `size` bytes and returns where they start, or NULL. */
static inline const void *cursor__take(struct cursor *cur, uint64_t size)
{
	if (__builtin_expect(size > cur->remaining, 0)) {
		cur->remaining = 0;
		cur->overrun = true;
		return NULL;
	}
	const void *start = cur->next;
	cur->next += size;
	cur->remaining -= size;
	return start;
}

/* The same for `count` items, safe from overflow. */
static inline const void *cursor__take_array(struct cursor *cur, uint64_t count, size_t item_size)
{
	uint64_t size;
	return cursor__take(cur,
			    __builtin_mul_overflow(count, item_size, &size) ? UINT64_MAX : size);
}

static inline void cursor__copy(struct cursor *cur, void *to, size_t size)
{
	const void *from = cursor__take(cur, size);
	if (from)
		memcpy(to, from, size);
	else
		memset(to, 0, size);
}

static inline uint8_t cursor__u8(struct cursor *cur)
{
	uint8_t value;
	cursor__copy(cur, &value, sizeof(value));
	return value;
}

static inline uint16_t cursor__u16(struct cursor *cur)
{
	uint16_t value;
	cursor__copy(cur, &value, sizeof(value));
	return cur->swap ? bswap_16(value) : value;
}

static inline uint32_t cursor__u32(struct cursor *cur)
{
	uint32_t value;
	cursor__copy(cur, &value, sizeof(value));
	return cur->swap ? bswap_32(value) : value;
}

static inline uint64_t cursor__u64(struct cursor *cur)
{
	uint64_t value;
	cursor__copy(cur, &value, sizeof(value));
	return cur->swap ? bswap_64(value) : value;
}

/* Steps over a string and its NUL. Gives "" when the bytes end first. */
static inline const char *cursor__string(struct cursor *cur)
{
	size_t length = cur->remaining ? strnlen((const char *)cur->next, cur->remaining) : 0;
	const char *text = cursor__take(cur, length + 1);
	return text ? text : "";
}
