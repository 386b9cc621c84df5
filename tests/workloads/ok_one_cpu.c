// build: cc -O2 -g -pthread
// expect: clean
// names:
// about: The layout is falsely shared, but both threads are held to one CPU.

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <sched.h>
#include <stdatomic.h>

#include "workload.h"

#define STEPS SCALED(60000000U)

static _Alignas(128) _Atomic uint64_t counters[2];

static void *count(void *number)
{
	_Atomic uint64_t *counter = &counters[*(int *)number];
	for (uint32_t i = 0; i < STEPS; i++)
		atomic_fetch_add_explicit(counter, 1, memory_order_relaxed);
	return NULL;
}

int main(void)
{
	cpu_set_t here;
	CPU_ZERO(&here);
	CPU_SET(sched_getcpu(), &here);
	if (sched_setaffinity(0, sizeof(here), &here))
		return 1;
	run_threads(2, count);
}
