// build: cc -O2 -g -pthread
// expect: false-sharing
// names: jobs progress
// about: Tasks move between the threads of a pool, so that over the run every thread writes every
// byte.

#include <stdatomic.h>

#include "workload.h"

#define JOBS 5
#define SLICES 250
#define STEPS SCALED(400000U)

static _Alignas(128) struct job {
	APART _Atomic uint64_t progress;
} jobs[JOBS];

static _Alignas(128) pthread_mutex_t owners[JOBS];
static _Alignas(128) _Atomic int next_slice;

static void run_slice(struct job *job)
{
	for (uint32_t i = 0; i < STEPS; i++)
		atomic_fetch_add_explicit(&job->progress, 1, memory_order_relaxed);
}

static void *pool_worker(void *unused)
{
	for (int slice = next_slice++; slice < SLICES; slice = next_slice++) {
		pthread_mutex_lock(&owners[slice % JOBS]);
		run_slice(&jobs[slice % JOBS]);
		pthread_mutex_unlock(&owners[slice % JOBS]);
	}
	return unused;
}

int main(void)
{
	for (int i = 0; i < JOBS; i++)
		pthread_mutex_init(&owners[i], NULL);
	run_threads(2, pool_worker);
}
