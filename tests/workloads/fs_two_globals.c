// build: cc -O2 -g -pthread
// expect: false-sharing
// names: cache_hits cache_misses
// about: The linker puts two unrelated variables side by side.

#include <stdatomic.h>

#include "workload.h"

#define STEPS SCALED(40000000U)

/* A section of their own keeps them next to each other with every compiler. */
#define NEIGHBOUR __attribute__((section(".data.neighbours")))

APART _Atomic uint64_t cache_hits NEIGHBOUR;
APART _Atomic uint64_t cache_misses NEIGHBOUR;

static void *count(void *number)
{
	_Atomic uint64_t *counter = *(int *)number ? &cache_hits : &cache_misses;
	for (uint32_t i = 0; i < STEPS; i++)
		atomic_fetch_add_explicit(counter, 1, memory_order_relaxed);
	return NULL;
}

int main(void)
{
	run_threads(2, count);
}
