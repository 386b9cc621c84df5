/* Numbers the call stacks from which the program allocates. */
#pragma once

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

/* The frame of the function that this is inlined into. */
ALWAYS_INLINE struct frame frame__here(void)
{
	struct frame frame = { .fp = (uintptr_t)__builtin_frame_address(0) };
#if defined(__x86_64__)
	__asm__ volatile("lea 0(%%rip), %0\n\tmov %%rsp, %1" : "=r"(frame.pc), "=r"(frame.sp));
#elif defined(__aarch64__)
	__asm__ volatile("mov %1, sp\n\tadr %0, ." : "=r"(frame.pc), "=r"(frame.sp));
#endif
	return frame;
}

/* Without the signature that arm64 may put in its top bits. */
static inline uintptr_t frame__code_address(uintptr_t return_address)
{
#if defined(__aarch64__)
	return return_address & ((UINT64_C(1) << 48) - 1);
#else
	return return_address;
#endif
}

bool stacks__init(void);
void stacks__exit(void);

/*
 * The number of the stack above `wrapper`, whose return address is `caller`. A new stack's frames
 * are written to the thread's heap log.
 */
uint32_t stacks__identify(struct thread *thread, const struct frame *wrapper, uintptr_t caller);

/* Call once objects may have been unloaded. */
void stacks__forget_code(void);
