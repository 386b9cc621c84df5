/* Tells the signal sampler which line to probe, since a handler cannot decode instructions. */
#pragma once

#include "common/decode/infer.h"
#include "common/record/preload/channel.h"

/* Learns from one tick's charged access how to find it at the next tick that lands there. */
void recipes__learn(struct channel *channel, enum arch arch, const struct sample *tick,
		    const struct regs *regs, const struct inferred_access *charged);
