/* Runs instructions forwards and backwards over registers of which only some are known. */
#pragma once

#include "common/decode/insn.h"

struct cpu_state {
	uint64_t known; /* a bit for each of `values` */
	uint64_t thread_pointer;
	uint64_t values[NR_TRACKED_REGS];
};

enum {
	LOADED_MAX_SIZE = 16
};

/* What an instruction's first memory operand held. */
struct loaded {
	size_t size; /* 0 if unknown */
	uint8_t bytes[LOADED_MAX_SIZE];
};

enum branch_outcome {
	OUTCOME_NOT_TAKEN,
	OUTCOME_TAKEN,
	OUTCOME_UNKNOWN,
};

static inline bool cpu_state__knows(const struct cpu_state *cpu, unsigned reg)
{
	return cpu->known & reg_bit(reg);
}

/* These return false if the result cannot be known. `loaded` may be NULL. */
bool emulate__term(const struct cpu_state *cpu, const struct loaded *loaded,
		   const struct term *term, uint64_t *result);
bool emulate__address(const struct cpu_state *cpu, const struct memory_operand *operand,
		      uint64_t *vaddr);

enum branch_outcome emulate__condition(const struct cpu_state *cpu, const struct insn *insn);

/* Turns the state before `insn` into the state after it. */
void emulate__run(struct cpu_state *cpu, const struct insn *insn, const struct loaded *loaded);

/* The reverse. */
void emulate__undo(const struct cpu_state *after, const struct insn *insn,
		   struct cpu_state *before);

/* Takes over what `other` knows of the registers in `mask`. Returns those on which they disagreed.
 */
uint64_t cpu_state__merge(struct cpu_state *cpu, const struct cpu_state *other, uint64_t mask);
