// build: cc -O2 -g -pthread
// expect: false-sharing
// names: tasks progress
// about: A pool runs four tasks in slices of some 50 us. A task has its own counter and is never on
// two threads at once, but every thread runs every task.

#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>

enum {
	TASKS = 4,
	SLICES = 30000,
	STEPS = 2500
};

struct task {
#ifdef FIXED
	_Alignas(128)
#endif
		_Atomic uint64_t progress;
};

static _Alignas(128) struct task tasks[TASKS];
static struct {
	_Alignas(128) atomic_flag running;
} claims[TASKS];

static void *work(void *arg)
{
	uint64_t random = (uintptr_t)arg;
	for (int slice = 0; slice < SLICES; slice++) {
		unsigned task;
		do {
			random = random * 6364136223846793005u + 1442695040888963407u;
			task = (random >> 40) % TASKS;
		} while (atomic_flag_test_and_set(&claims[task].running));
		for (int step = 0; step < STEPS; step++)
			tasks[task].progress++;
		atomic_flag_clear(&claims[task].running);
	}
	return NULL;
}

int main(void)
{
	pthread_t other;
	if (pthread_create(&other, NULL, work, (void *)1))
		return 1;
	work((void *)2);
	pthread_join(other, NULL);
	uint64_t sum = 0;
	for (int task = 0; task < TASKS; task++)
		sum += tasks[task].progress;
	printf("checksum %llu\n", (unsigned long long)sum);
	return 0;
}
