// build: cc -O2 -g -pthread
// expect: clean
// names:
// about: A producer fills one buffer while a consumer reads the other, and they swap.

#include "workload.h"

#define WORDS 8192
#define REPEATS SCALED(100)
#define SWAPS 600

static _Alignas(128) volatile uint64_t buffers[2][WORDS];
static pthread_barrier_t swap;

static void *stage(void *number)
{
	int consumes = *(int *)number;
	uint64_t state = 1;
	for (int round = 0; round < SWAPS; round++) {
		volatile uint64_t *buffer = buffers[(round + consumes) % 2];
		for (int i = 0; i < WORDS * (REPEATS + 1); i++) {
			if (consumes)
				state += buffer[i % WORDS];
			else
				buffer[i % WORDS] = state;
			state = stir(state);
		}
		pthread_barrier_wait(&swap);
	}
	return NULL;
}

int main(void)
{
	pthread_barrier_init(&swap, NULL, 2);
	run_threads(2, stage);
}
