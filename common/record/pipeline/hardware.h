/* Sends a hardware engine's samples on, each after what is needed to name its addresses. */
#pragma once

#include "common/record/pipeline/stages.h"

/* A row of the recorder's handler table. `ctx` is the `struct stages`. */
struct error *hardware__handle_sample(void *ctx, const struct event *event,
				      const struct sample *sample, const struct location *loc);
