/* Numbers the call stacks from which the program allocates. */
#pragma once

#include "common/record/preload/cfi.h"
#include "common/record/preload/process.h"

enum {
	STACK_UNKNOWN = 0,
	/* Another of the library's wrappers is further up, and reports the block itself. */
	STACK_NESTED = 1,
	RULE_BITS = 15,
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

/* The words are written apart, so a reader accepts them only if they belong together. */
struct cached_rule {
	_Atomic uint64_t key_xor_rule;
	_Atomic uint64_t rule;
};

/* By return address, in either place of a pair. It takes no lock, and a fork's child keeps it. */
struct rule_cache {
	_Atomic uint64_t generation; /* of the loaded code, in the bits above an address */
	APART struct cached_rule pairs[1 << (RULE_BITS - 1)][2];
};

extern struct rule_cache rule_cache;

ALWAYS_INLINE uint64_t rule_cache__key(uintptr_t return_address)
{
	uint64_t generation = atomic_load_explicit(&rule_cache.generation, memory_order_relaxed);
	return channel__hash(return_address ^ generation, 64);
}

ALWAYS_INLINE bool stacks__find_known_rule(uintptr_t return_address, union frame_rule *rule)
{
	uint64_t key = rule_cache__key(return_address);
	struct cached_rule *pair = rule_cache.pairs[key >> (65 - RULE_BITS)];
	for (int i = 0; i < 2; i++) {
		rule->bits = atomic_load_explicit(&pair[i].rule, memory_order_relaxed);
		uint64_t check = atomic_load_explicit(&pair[i].key_xor_rule, memory_order_relaxed);
		if (__builtin_expect((check ^ rule->bits) == key, 1))
			return true;
	}
	return false;
}

union frame_rule stacks__find_rule(uintptr_t return_address);

ALWAYS_INLINE uintptr_t frame__end(const struct frame *frame, union frame_rule rule)
{
	return (rule.cfa & RULE_FROM_FP ? frame->fp : frame->sp) + (rule.cfa & ~RULE_FLAGS);
}

/* 0 without a rule. Unchecked, so only for a frame that is known to have made a real call. */
ALWAYS_INLINE uintptr_t frame__return_address(const struct frame *frame, union frame_rule rule)
{
	const uintptr_t *end = (const uintptr_t *)frame__end(frame, rule);
	return rule.bits ? frame__code_address(end[rule.return_address]) : 0;
}

/* The frame that called the function that this is inlined into. */
ALWAYS_INLINE struct frame frame__of_caller(void)
{
	const uintptr_t *record = __builtin_frame_address(0);
	struct frame caller = { frame__code_address(record[1]), (uintptr_t)(record + 2),
				record[0] };
#if defined(__aarch64__)
	/* Here the frame record may lie anywhere in its frame. */
	struct frame own = { .fp = (uintptr_t)record };
	__asm__ volatile("mov %1, sp\n\tadr %0, ." : "=r"(own.pc), "=r"(own.sp));
	union frame_rule rule;
	if (!stacks__find_known_rule(own.pc, &rule))
		rule = stacks__find_rule(own.pc);
	caller.sp = frame__end(&own, rule);
#endif
	return caller;
}

bool stacks__init(void);
void stacks__exit(void);

/* The number of the stack from `caller` up. A new stack's frames go to the thread's heap log. */
uint32_t stacks__identify(struct thread *thread, struct frame caller);

/* Call once objects may have been unloaded. */
void stacks__forget_code(void);
