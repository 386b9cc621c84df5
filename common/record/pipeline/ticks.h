/* Turns ticks and watchpoint hits into the accesses and probes that a recording holds. */
#pragma once

#include "common/record/pipeline/stages.h"

/* Rows of the recorder's handler table. `ctx` is the `struct stages`. */
struct error *ticks__handle_tick(void *ctx, const struct event *event, const struct sample *sample,
				 const struct location *loc);
struct error *ticks__handle_watch_hit(void *ctx, const struct event *event,
				      const struct sample *sample, const struct location *loc);
