// build: cc -O2 -g -pthread
// expect: true-sharing
// names: coarse_clock
// about: One thread keeps advancing a value that another keeps reading.

#include <stdatomic.h>

#include "workload.h"

#define STEPS SCALED(60000000U)

static _Alignas(128) _Atomic uint64_t coarse_clock;

static void *work(void *number)
{
	if (*(int *)number) {
		for (uint32_t i = 0; i < STEPS; i++)
			atomic_fetch_add_explicit(&coarse_clock, 1, memory_order_relaxed);
		return NULL;
	}
	for (uint64_t state = 0, now = 0; now < STEPS; state = stir(state + now))
		now = atomic_load_explicit(&coarse_clock, memory_order_relaxed);
	return NULL;
}

int main(void)
{
	run_threads(2, work);
}
