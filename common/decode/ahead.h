/* What the code after an instruction leads to, whatever the registers hold. */
#pragma once

#include "common/decode/decoder.h"

struct goal {
	bool (*is_at)(void *ctx, uint64_t vaddr);
	void *ctx;
	unsigned int max_distance; /* in instructions */
};

/*
 * Finds the nearest goal that an instruction runs on into, along any branches from `ip`. One that
 * is only jumped to does not count. Calls are stepped over.
 */
bool ahead__find_goal(struct decoder *decoder, const struct code *code, uint64_t ip,
		      const struct goal *goal, uint64_t *found);

/* What happens between an instruction and a return. */
struct way_out {
	uint64_t nr_popped_bytes;
	bool restores_frame_pointer;
};

/* Fails unless a few instructions from `ip`, with no branch taken, end in a return. */
bool ahead__find_return(struct decoder *decoder, const struct code *code, uint64_t ip,
			struct way_out *way);
