// build: cc -O2 -g -pthread
// expect: true-sharing
// names: ledger lock
// about: Two threads take one mutex, whose other words are read and written as well as the lock
// word.

#include "workload.h"

#define STEPS SCALED(10000000U)

static _Alignas(128) struct {
	pthread_mutex_t lock;
	uint64_t balance;
} ledger = { .lock = PTHREAD_MUTEX_INITIALIZER };

static void *deposit(void *unused)
{
	for (uint32_t i = 0; i < STEPS; i++) {
		pthread_mutex_lock(&ledger.lock);
		ledger.balance += i;
		pthread_mutex_unlock(&ledger.lock);
	}
	return unused;
}

int main(void)
{
	run_threads(2, deposit);
}
