/* How to step from a frame to its caller's, from the program's .eh_frame. */
#pragma once

#include <stdint.h>

enum {
	RULE_KNOWN = 1 << 0,
	/* The canonical frame address counts from the frame pointer, not the stack pointer. */
	RULE_FROM_FP = 1 << 1,
	RULE_FLAGS = 7,
};

/* All zeroes where the stack ends, or where its rule is of a kind that this cannot hold. */
union frame_rule {
	struct {
		uint32_t cfa; /* the offset, a multiple of 8, with the flags in its low bits */
		/* Where they are saved, in words from the canonical frame address. */
		int16_t return_address;
		int16_t frame_pointer; /* 0 if it is still in its register */
	};
	uint64_t bits;
};

/* The rule of the frame that `return_address` leads back into. */
union frame_rule cfi__find_rule(uintptr_t return_address);
