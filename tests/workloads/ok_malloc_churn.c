// build: cc -O2 -g -pthread
// expect: clean
// names:
// about: Threads allocate, use and free small blocks as fast as they can, each its own.

#include "workload.h"

#define STEPS SCALED(3000000U)
#define KEPT 64

static void *churn(void *number)
{
	uint64_t *blocks[KEPT] = { 0 };
	uint64_t state = *(int *)number;
	for (uint32_t i = 0; i < STEPS; i++) {
		state = stir(state);
		uint64_t **block = &blocks[(state >> 40) % KEPT];
		free(*block);
		*block = malloc(16 + (state >> 57));
		if (*block)
			*(volatile uint64_t *)*block = state;
	}
	for (int i = 0; i < KEPT; i++)
		free(blocks[i]);
	return NULL;
}

int main(void)
{
	run_threads(2, churn);
}
