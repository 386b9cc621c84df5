// build: cc -O2 -g -pthread
// expect: false-sharing
// allow: mixed true-sharing
// names: directory page_shift
// about: Every worker of a pool reads a table's constants at each step and now and then bumps a
// shared counter on the same line. Moving the counter away is the fix, although the counter stays
// truly shared.

#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>

#ifdef FIXED
#define APART _Alignas(128)
#else
#define APART
#endif

#define ROUNDS 16000000u
#define LOOKUPS 12

struct directory {
	volatile uint32_t page_shift;
	APART _Atomic uint32_t generation;
};

static _Alignas(128) struct directory directory = { .page_shift = 29 };

static void *work(void *arg)
{
	uint64_t key = (uintptr_t)arg;
	for (uint32_t round = 0; round < ROUNDS; round++) {
		for (int i = 0; i < LOOKUPS; i++)
			key = (key ^ key >> directory.page_shift) * 6364136223846793005u + 1;
		if (round % 2 == 0)
			atomic_fetch_add(&directory.generation, 1);
	}
	return (void *)(uintptr_t)key;
}

int main(void)
{
	pthread_t t[2];
	uint64_t sum = 0;
	for (uintptr_t i = 0; i < 2; i++)
		if (pthread_create(&t[i], NULL, work, (void *)(i + 1)))
			return 1;
	for (int i = 0; i < 2; i++) {
		void *key;
		pthread_join(t[i], &key);
		sum += (uintptr_t)key;
	}
	printf("checksum %llu\n", (unsigned long long)sum);
	return 0;
}
