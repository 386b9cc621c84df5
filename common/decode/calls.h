/* Where a call instruction leads. */
#pragma once

#include "common/decode/decoder.h"

/* Fails unless the instruction at `ip` calls a fixed address. */
bool call__find_target(struct decoder *decoder, const struct code *code, uint64_t ip,
		       uint64_t *target);

/* Finds the jump by which a function calls another last. Fails if it has none, or several. */
bool call__find_tail_call(struct decoder *decoder, const struct code *code, uint64_t *ip);
