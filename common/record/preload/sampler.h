/* Samples threads by signal, where perf_event_open() is refused. */
#pragma once

#include "common/record/preload/process.h"

/* Starts the timer of the calling thread if the recorder wants ticks. `thread` may be NULL. */
void sampler__start(struct thread *thread);
void sampler__stop(struct thread *thread);
