// build: cc -O2 -g -pthread
// expect: clean
// names:
// about: Two threads write different fields of two lines, and swap the lines about as often as
// they are sampled.

#include <stdatomic.h>

#include "workload.h"

#define SWAPS 800
#define STEPS SCALED(250000U)

static struct {
	_Alignas(128) _Atomic uint64_t counts[2];
} batches[2];

static _Alignas(128) pthread_barrier_t swap;

static void *stage(void *number)
{
	int own = *(int *)number;
	for (int round = 0; round < SWAPS; round++) {
		_Atomic uint64_t *count = &batches[(round + own) % 2].counts[own];
		for (uint32_t i = 0; i < STEPS; i++)
			atomic_fetch_add_explicit(count, 1, memory_order_relaxed);
		pthread_barrier_wait(&swap);
	}
	return NULL;
}

int main(void)
{
	pthread_barrier_init(&swap, NULL, 2);
	run_threads(2, stage);
}
