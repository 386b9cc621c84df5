/*
 * A signal's frame takes several kilobytes, which a coroutine or a small thread may not have. So
 * each sampled thread has an alternate stack, of which the program sees nothing.
 */
#pragma once

#include "common/record/preload/process.h"

/* For the calling thread. Returns false if there is no memory. */
bool alt_stack__install(struct thread *thread);
void alt_stack__remove(struct thread *thread);
