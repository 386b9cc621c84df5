/* A thread's general registers, by DWARF number, and a way to read its memory. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/env/env.h"

enum {
	REGS_MAX = 32
};

struct regs {
	uint64_t values[REGS_MAX];
	uint32_t known; /* a bit for each of `values` */
	uint64_t ip;
	uint64_t flags;		 /* RFLAGS or PSTATE */
	uint64_t thread_pointer; /* 0 if unknown */
	bool flags_unknown;	 /* perf samples no PSTATE */
};

struct memory_reader {
	/* Returns false unless it read all `size` bytes. */
	bool (*read)(void *ctx, uint64_t vaddr, void *to, size_t size);
	void *ctx;
	bool is_timely; /* the thread has not run since the tick */
};

/* The mask for perf_event_attr.sample_regs_user. */
uint64_t regs__perf_mask(enum arch arch);

/* From the values that the kernel samples under that mask. */
void regs__from_perf(struct regs *regs, enum arch arch, const uint64_t *sampled);

int regs__stack_pointer(enum arch arch);
int regs__frame_pointer(enum arch arch);

/* Strips a pointer's tag or signature. */
uint64_t regs__strip_pointer(enum arch arch, uint64_t pointer);
