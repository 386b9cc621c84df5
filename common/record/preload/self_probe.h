/* The signal sampler's probes, which a thread makes of its own line while its handler runs. */
#pragma once

#include "common/record/preload/process.h"

/* Call once, before any tick. */
void self_probe__init(void);

/* Fills in the probe of a tick that has its time, CPU and registers. It may leave it empty. */
void self_probe__run(const struct thread *thread, struct tick_report *tick);

/* A sanitizer intercepts clock_gettime(), and does not know that a handler is running. */
uint64_t handler__now_ns(void);
