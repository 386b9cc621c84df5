// build: cc -O2 -g -pthread
// expect: false-sharing
// names: partials total
// about: Hundreds of threads live for a few milliseconds each, and reuse the same few slots.

#include <stdatomic.h>

#include "workload.h"

#define WAVES 150
#define STEPS SCALED(400000U)

static _Alignas(128) struct {
	APART _Atomic uint64_t total;
} partials[4];

static _Alignas(128) int wave;

static void *add_up(void *number)
{
	_Atomic uint64_t *total = &partials[(*(int *)number + wave) % 4].total;
	for (uint32_t i = 0; i < STEPS; i++)
		atomic_fetch_add_explicit(total, i, memory_order_relaxed);
	return NULL;
}

int main(void)
{
	for (wave = 0; wave < WAVES; wave++)
		run_threads(3, add_up);
}
