// build: cc -O2 -g -pthread
// expect: clean
// names:
// about: Two threads keep reading a line that one of them writes only every few milliseconds.

#include "workload.h"

#define ROUNDS 200
#define STEPS SCALED(2000000U)

static _Alignas(128) struct {
	volatile uint32_t next[8];
	volatile uint32_t generation;
} routes = { .next = { 3, 4, 5, 6, 7, 0, 1, 2 } };

static void *follow(void *number)
{
	uint32_t at = 0;
	for (int round = 0; round < ROUNDS; round++) {
		for (uint32_t i = 0; i < STEPS; i++)
			at = routes.next[at];
		if (*(int *)number)
			routes.generation = at;
	}
	return NULL;
}

int main(void)
{
	run_threads(2, follow);
}
