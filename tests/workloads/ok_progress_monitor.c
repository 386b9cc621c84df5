// build: cc -O2 -g -pthread
// expect: clean
// names:
// about: A thread wakes every few milliseconds to read the padded counters of the workers.

#include <stdatomic.h>
#include <unistd.h>

#include "workload.h"

#define STEPS SCALED(120000000U)

static struct {
	_Alignas(128) _Atomic uint64_t done;
} workers[2];

static void *work(void *number)
{
	int own = *(int *)number;
	if (own == 2) {
		while (workers[0].done + workers[1].done < 2ULL * STEPS)
			usleep(2000);
		return NULL;
	}
	for (uint32_t i = 0; i < STEPS; i++)
		atomic_fetch_add_explicit(&workers[own].done, 1, memory_order_relaxed);
	return NULL;
}

int main(void)
{
	run_threads(3, work);
}
