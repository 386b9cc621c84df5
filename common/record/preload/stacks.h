/* Numbers the call stacks from which the program allocates. */
#pragma once

#include "common/record/preload/cfi.h"
#include "common/record/preload/process.h"

enum {
	STACK_UNKNOWN = 0,
	/* Another of the library's wrappers is further up, and reports the block itself. */
	STACK_NESTED = 1,
};

/* Stacks end at the functions with this mark. */
#define THREAD_ENTRY __attribute__((section("thread_entry"), noinline))

struct frame {
	uintptr_t pc;
	uintptr_t sp;
	uintptr_t fp;
};

#define ALWAYS_INLINE static inline __attribute__((always_inline))

/* Without the signature that arm64 may put in its top bits. */
static inline uintptr_t frame__code_address(uintptr_t return_address)
{
#if defined(__aarch64__)
	return return_address & ((UINT64_C(1) << 48) - 1);
#else
	return return_address;
#endif
}

union frame_rule stacks__find_rule(uintptr_t return_address);

/* The frame that called the function that this is inlined into. */
ALWAYS_INLINE struct frame frame__of_caller(void)
{
	const uintptr_t *record = __builtin_frame_address(0);
#if __has_builtin(__builtin_sponentry)
	/* On arm64, clang's __builtin_dwarf_cfa() gives the frame pointer. */
	void *sp = __builtin_sponentry();
#else
	void *sp = __builtin_dwarf_cfa();
#endif
	return (struct frame){ frame__code_address(record[1]), (uintptr_t)sp, record[0] };
}

bool stacks__init(void);
void stacks__exit(void);

/* The number of the stack from `caller` up. A new stack's frames go to the thread's heap log. */
uint32_t stacks__identify(struct thread *thread, struct frame caller);

/* Call once objects may have been unloaded. */
void stacks__forget_code(void);
