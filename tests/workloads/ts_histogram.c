// build: cc -O2 -g -pthread
// expect: true-sharing
// names: buckets
// about: Both threads add to random buckets of one table, so the true sharing is spread over 64
// lines.

#include <stdatomic.h>

#include "workload.h"

#define BUCKETS 512
#define STEPS SCALED(50000000U)

static _Alignas(128) _Atomic uint64_t buckets[BUCKETS];

static void *tally(void *number)
{
	uint64_t state = *(int *)number;
	for (uint32_t i = 0; i < STEPS; i++) {
		state = stir(state);
		atomic_fetch_add_explicit(&buckets[(state >> 40) % BUCKETS], 1,
					  memory_order_relaxed);
	}
	return NULL;
}

int main(void)
{
	run_threads(2, tally);
}
