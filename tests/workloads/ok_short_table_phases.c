// build: cc -O2 -g -pthread
// expect: clean
// names:
// about: Two threads write different columns of two small tables, and swap the tables about as
// often as they are sampled. No line has enough samples to show that by itself.

#include <stdatomic.h>

#include "workload.h"

#define ROWS 8
#define SWAPS 1500
#define STEPS SCALED(250000U)

static _Alignas(128) _Atomic uint64_t tables[2][ROWS][8];
static _Alignas(128) pthread_barrier_t swap;

static void *stage(void *number)
{
	int own = *(int *)number;
	for (int round = 0; round < SWAPS; round++) {
		_Atomic uint64_t(*rows)[8] = tables[(round + own) % 2];
		for (uint32_t i = 0; i < STEPS; i++)
			atomic_fetch_add_explicit(&rows[i % ROWS][own], 1, memory_order_relaxed);
		pthread_barrier_wait(&swap);
	}
	return NULL;
}

int main(void)
{
	pthread_barrier_init(&swap, NULL, 2);
	run_threads(2, stage);
}
