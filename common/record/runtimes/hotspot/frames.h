/* The callers of Java code, from a sample's copy of the stack. */
#pragma once

#include "common/record/runtimes/hotspot/blobs.h"
#include "common/record/runtimes/runtime.h"

enum {
	NR_RECENT_BYTECODES = 16,
	INTERPRETED_CACHE_BITS = 8,
};

/*
 * All interpreted methods run the same machine code. So the address of the bytecode, plus one,
 * stands in for the return address of such a frame.
 */
struct bytecode {
	uint64_t vaddr;
	uint64_t method;
	uint64_t owner; /* for methods__describe() */
	uint32_t bci;
};

struct interpreted_method {
	uint64_t vaddr;
	uint64_t owner;
	uint64_t read_ns;
	struct vm_range bytecodes;
};

/* All zeroes has seen none. */
struct unwinder {
	struct blob_cache blobs;
	struct interpreted_method methods[1 << INTERPRETED_CACHE_BITS];
	size_t nr_bytecodes;
	struct bytecode bytecodes[NR_RECENT_BYTECODES];
};

struct unwinding {
	const struct vm *vm;
	struct remote_cursor *remote;
	struct decoder *decoder;
	const struct thread_state *thread_state;
};

/* As the operation in runtime.h. */
size_t unwinder__unwind(struct unwinder *unwinder, const struct unwinding *unwinding,
			struct stack_frame *frames, size_t nr_frames, size_t max_frames);

/* One that the latest call gave, or NULL. */
const struct bytecode *unwinder__find_bytecode(const struct unwinder *unwinder, uint64_t vaddr);
