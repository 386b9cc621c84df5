/* Independent pieces of work, spread over the CPUs that this process may use. */
#pragma once

#include <stddef.h>

/* How many threads parallel__for() would use for that much work. */
size_t parallel__width(size_t nr_steps);

/*
 * Calls `work` once for each index below `count`, in any order and on any thread. Each call should
 * write only a result of its own, so that the outcome does not depend on the number of threads.
 * `nr_steps` estimates the whole, in samples or the like. Little work stays on this thread.
 */
void parallel__for(size_t count, size_t nr_steps, void (*work)(void *ctx, size_t index), void *ctx);

/*
 * The same for `prepare`. Each is followed by `finish`, and those calls come one at a time and in
 * the order of their indices, so they may share what is not safe for threads.
 */
void parallel__pipeline(size_t count, size_t nr_steps, void (*prepare)(void *ctx, size_t index),
			void (*finish)(void *ctx, size_t index), void *ctx);
