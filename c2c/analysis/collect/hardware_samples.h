/* The rows for samples of PEBS, IBS, SPE and POWER. Their `ctx` is the collector. */
#pragma once

#include "c2c/analysis/collect/collector.h"

void hardware_samples__bind(void *ctx, const struct event *event);

struct error *hardware_samples__count(void *ctx, const struct event *event,
				      const struct sample *sample, const struct location *loc);
struct error *hardware_samples__keep(void *ctx, const struct event *event,
				     const struct sample *sample, const struct location *loc);
