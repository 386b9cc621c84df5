/* Bytes or text that grow at the end; all zeroes is an empty buffer. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "common/base/compiler.h"

struct buffer {
	uint8_t *bytes;
	size_t len;
	size_t capacity;
};

void buffer__exit(struct buffer *buffer);

#define AUTO_BUFFER __attribute__((cleanup(buffer__exit))) struct buffer

/* Adds `size` bytes for the caller to fill, and returns where they start. */
void *buffer__extend(struct buffer *buffer, size_t size);

void buffer__put(struct buffer *buffer, const void *bytes, size_t size);

/* In this machine's byte order. */
void buffer__put_u16(struct buffer *buffer, uint16_t value);
void buffer__put_u32(struct buffer *buffer, uint32_t value);
void buffer__put_u64(struct buffer *buffer, uint64_t value);

void buffer__put_zeroes(struct buffer *buffer, size_t size);
void buffer__printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);

/* The contents as a string, valid until the buffer changes. */
const char *buffer__text(struct buffer *buffer);
