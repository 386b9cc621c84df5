/* Recovers the loads and stores around a timer tick from the code and the registers. */
#pragma once

#include "common/decode/decoder.h"

enum {
	INFER_MAX_ACCESSES = 12
};

struct inferred_access {
	uint64_t vaddr;
	struct access_payload what; /* without callers */
	/* Addressed from the stack or frame pointer, within the running function's own frame. */
	bool own_frame;
	uint8_t index_register; /* its DWARF number, or REGISTER_NONE */
	uint8_t index_shift;
};

struct inference {
	/* In program order; at most one is ACCESS_CHARGED. */
	struct inferred_access accesses[INFER_MAX_ACCESSES];
	size_t nr_accesses;
	bool address_lost; /* the access to charge was found, but not its address */
	uint64_t table;	   /* where that access indexes an array that is known, its start; or 0 */
};

/* `memory` serves the thread's stack, and other memory where the caller can vouch for it. */
void infer__accesses(struct decoder *decoder, const struct code *code, const struct regs *regs,
		     const struct memory_reader *memory, struct inference *result);

/* The same without the evidence: only the charged access, or `address_lost`. It is faster. */
void infer__charged_access(struct decoder *decoder, const struct code *code,
			   const struct regs *regs, const struct memory_reader *memory,
			   struct inference *result);

/*
 * Completes the probe of `vaddr`, whose line starts at `line`, with what the thread has just done
 * there and is sure to do within the next few dozen instructions.
 */
void infer__company(struct decoder *decoder, const struct code *code, const struct regs *regs,
		    const struct memory_reader *memory, uint64_t line, uint64_t vaddr,
		    struct probe_payload *probe);

static inline const struct inferred_access *inference__charged(const struct inference *inference)
{
	for (size_t i = 0; i < inference->nr_accesses; i++)
		if (inference->accesses[i].what.flags & ACCESS_CHARGED)
			return &inference->accesses[i];
	return NULL;
}
