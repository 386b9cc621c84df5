/* Where a call instruction leads. */
#pragma once

#include "common/decode/decoder.h"

/* Finds the bounds of the first call or tail call at or after `*end`. */
bool call__find_next(struct decoder *decoder, const struct code *code, uint64_t *start,
		     uint64_t *end);

/* Fails unless the instruction at `ip` is a call or tail call to a fixed address. */
bool call__find_target(struct decoder *decoder, const struct code *code, uint64_t ip,
		       uint64_t *target);

/* Finds the jump by which a function calls another last. Fails if it has none, or several. */
bool call__find_tail_call(struct decoder *decoder, const struct code *code, uint64_t *ip);
