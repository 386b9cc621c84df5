// build: cc -O2 -g -pthread
// expect: clean
// names:
// about: Two threads have neighbouring counters, but each sleeps while the other counts.

#include <semaphore.h>

#include "workload.h"

#define LEGS 200
#define STEPS SCALED(600000)

static _Alignas(128) volatile uint64_t counters[2];
static _Alignas(128) sem_t batons[2];

static void *run_legs(void *number)
{
	int self = *(int *)number;
	for (int leg = 0; leg < LEGS; leg++) {
		while (sem_wait(&batons[self]))
			continue;
		for (int i = 0; i < STEPS; i++)
			counters[self]++;
		sem_post(&batons[!self]);
	}
	return NULL;
}

int main(void)
{
	sem_init(&batons[0], 0, 1);
	sem_init(&batons[1], 0, 0);
	run_threads(2, run_legs);
}
