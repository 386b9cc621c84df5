// build: cc -O2 -g -pthread
// expect: clean
// names:
// about: Two stages write different fields of every record of a table, but never of the same table
// at once.

#include <stdatomic.h>

#include "workload.h"

#define RECORDS 128
#define SWEEPS SCALED(60000U)
#define SWAPS 20

static _Alignas(128) struct record {
	_Atomic uint64_t stamps[2];
} tables[2][RECORDS];

static pthread_barrier_t swap;

static void *stage(void *number)
{
	int own = *(int *)number;
	for (int round = 0; round < SWAPS; round++) {
		struct record *table = tables[(round + own) % 2];
		for (uint32_t i = 0; i < SWEEPS * RECORDS; i++)
			atomic_fetch_add_explicit(&table[i % RECORDS].stamps[own], 1,
						  memory_order_relaxed);
		pthread_barrier_wait(&swap);
	}
	return NULL;
}

int main(void)
{
	pthread_barrier_init(&swap, NULL, 2);
	run_threads(2, stage);
}
