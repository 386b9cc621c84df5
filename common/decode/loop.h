/* Tells a loop's way round from its way in. Private to this folder. */
#pragma once

#include "common/decode/flow.h"

/*
 * Whether the instruction at `latch` can be reached only through the one at `head`, within a short
 * loop that makes no calls. If so, also gives the registers that the loop may change.
 */
bool loop__find(struct decoder *decoder, const struct code_region *region, uint64_t head,
		uint64_t latch, uint64_t *changed);
