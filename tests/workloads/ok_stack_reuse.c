// build: cc -O2 -g -pthread
// expect: clean
// names:
// about: Each short-lived thread hammers a variable on a stack that the one before it used.

#include <stdatomic.h>

#include "workload.h"

#define WAVES 400
#define STEPS SCALED(300000U)

static void *work(void *number)
{
	_Alignas(128) _Atomic uint64_t scratch[2] = { 0 };
	_Atomic uint64_t *own = &scratch[*(int *)number];
	for (uint32_t i = 0; i < STEPS; i++)
		atomic_fetch_add_explicit(own, 1, memory_order_relaxed);
	return NULL;
}

int main(void)
{
	for (int wave = 0; wave < WAVES; wave++)
		run_threads(2, work);
}
