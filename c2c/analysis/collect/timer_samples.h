/* The rows for what the timer engine records. Their `ctx` is the collector. */
#pragma once

#include "c2c/analysis/collect/collector.h"

void timer_samples__bind(void *ctx, const struct event *event);

struct error *timer_samples__add_access(void *ctx, const struct event *event,
					const struct sample *sample, const struct location *loc);
struct error *timer_samples__add_other(void *ctx, const struct event *event,
				       const struct sample *sample, const struct location *loc);
struct error *timer_samples__add_probe(void *ctx, const struct event *event,
				       const struct sample *sample, const struct location *loc);
struct error *timer_samples__add_watch_hit(void *ctx, const struct event *event,
					   const struct sample *sample, const struct location *loc);
