/* The rows for samples of PEBS, IBS, SPE and POWER. Their `ctx` is the collector. */
#pragma once

#include "c2c/analysis/collect/collector.h"
#include "common/session/session.h"

void hardware_samples__bind(void *ctx, const struct event *event);

struct error *hardware_samples__count(void *ctx, const struct event *event,
				      const struct sample *sample, const struct location *loc);
extern const struct part_ops hardware_samples__parts; /* of that count */

struct error *hardware_samples__keep(void *ctx, const struct event *event,
				     const struct sample *sample, const struct location *loc);
