/*
 * The numbers in HotSpot's field, scope and line tables. They use the UNSIGNED5 coding of Pack200:
 * up to five bytes, each worth 64 times the one before, of which the first below 192 is the last.
 * From version 20 on no byte is zero, and each is worth one less.
 */
#pragma once

#include "common/base/cursor.h"
#include "common/record/runtimes/hotspot/vm.h"

static inline uint32_t packed__unsigned(const struct vm *vm, struct cursor *cur)
{
	enum {
		FIRST_VERSION_WITHOUT_ZERO = 20,
		MAX_BYTES = 5,
		BITS_PER_BYTE = 6,
		FIRST_CONTINUING = 192,
	};
	uint32_t least = vm->version >= FIRST_VERSION_WITHOUT_ZERO;
	uint32_t number = 0;
	for (int i = 0; i < MAX_BYTES; i++) {
		uint32_t byte = cursor__u8(cur);
		cur->overrun |= byte < least;
		number += (byte - least) << BITS_PER_BYTE * i;
		if (byte < FIRST_CONTINUING)
			break;
	}
	return number;
}

/* The sign is the lowest bit. The result is in two's complement. */
static inline uint32_t packed__signed(const struct vm *vm, struct cursor *cur)
{
	uint32_t number = packed__unsigned(vm, cur);
	return number & 1 ? ~(number >> 1) : number >> 1;
}
