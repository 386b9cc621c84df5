// build: cc -O2 -g -pthread
// expect: false-sharing
// names: shard_stats requests
// about: Sixteen threads, usually more than there are CPUs, count in neighbouring array elements.

#include <stdatomic.h>

#include "workload.h"

#define THREADS 16
#define STEPS SCALED(10000000U)

static _Alignas(128) struct shard {
	APART _Atomic uint32_t requests;
} shard_stats[THREADS];

static void *serve(void *number)
{
	struct shard *shard = &shard_stats[*(int *)number];
	for (uint32_t i = 0; i < STEPS; i++)
		atomic_fetch_add_explicit(&shard->requests, 1, memory_order_relaxed);
	return NULL;
}

int main(void)
{
	run_threads(THREADS, serve);
}
