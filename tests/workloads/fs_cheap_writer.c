// build: cc -O2 -g -pthread
// expect: false-sharing
// names: tuning batch_limit last_seen
// about: A writer whose plain store is hardly ever sampled slows a reader of the next field.

#include "workload.h"

#define STEPS SCALED(30000000U)

static _Alignas(128) struct {
	volatile uint64_t batch_limit;
	APART volatile uint64_t last_seen;
	_Alignas(128) volatile int finished;
} tuning = { .batch_limit = 3 };

static void publish(void)
{
	uint64_t state = 1;
	for (uint32_t i = 0; i < STEPS; i++) {
#pragma GCC unroll 16
		for (int round = 0; round < 16; round++)
			state = stir(state);
		tuning.last_seen = state;
#pragma GCC unroll 16
		for (int round = 0; round < 16; round++)
			state = stir(state);
	}
	tuning.finished = 1;
}

static void consult(void)
{
	uint64_t state = 2;
	while (!tuning.finished)
		for (int i = 0; i < 1000; i++)
			state = stir(state + tuning.batch_limit);
}

static void *work(void *number)
{
	if (*(int *)number)
		publish();
	else
		consult();
	return NULL;
}

int main(void)
{
	run_threads(2, work);
}
