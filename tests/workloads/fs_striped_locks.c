// build: cc -O2 -g -pthread
// expect: false-sharing
// names: stripes guard
// about: Each thread takes only its own spinlock, but the locks are packed into one line.

#include "workload.h"

#define STEPS SCALED(30000000U)

static _Alignas(128) struct stripe {
	APART pthread_spinlock_t guard;
	uint32_t entries;
} stripes[2];

static void *insert(void *number)
{
	struct stripe *stripe = &stripes[*(int *)number];
	pthread_spin_init(&stripe->guard, PTHREAD_PROCESS_PRIVATE);
	for (uint32_t i = 0; i < STEPS; i++) {
		pthread_spin_lock(&stripe->guard);
		stripe->entries++;
		pthread_spin_unlock(&stripe->guard);
	}
	return NULL;
}

int main(void)
{
	run_threads(2, insert);
}
