/* Samples threads by signal, where perf_event_open() is refused. */
#pragma once

#include "common/record/preload/process.h"

/* Call once after each exec. */
void sampler__init(void);

/* Starts the timer of the calling thread if the recorder wants ticks. `thread` may be NULL. */
void sampler__start(struct thread *thread);

/* For good. Call after the other threads have been turned away. */
void sampler__stop_all(void);
