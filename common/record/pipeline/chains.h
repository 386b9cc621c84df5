/*
 * Call chains for --call-graph dwarf. perf keeps each sample's registers and stack in the file, and
 * unwinds them in the report. Here they are unwound at once, and the file gets an ordinary chain.
 */
#pragma once

#include "common/record/pipeline/context.h"

struct chain {
	/* The kernel's frames and the user's, each after its marker. */
	uint64_t entries[2 * (1 + PERF_MAX_STACK_DEPTH)];
};

/* Appends the user's frames to the sample's chain, which then lies in `room`. */
void chain__unwind(struct chain *room, struct record_context *context, const struct thread *thread,
		   struct sample *sample);
