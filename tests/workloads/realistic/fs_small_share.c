// build: cc -O2 -g -pthread
// expect: false-sharing
// names: tally
// about: Two workers each bump their own counter once for each 0.4 µs of computing, as real servers
// do. The line takes a few percent of the time, with dozens of sampled writes from both threads but
// hardly a pair.

#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>

#ifdef FIXED
#define APART _Alignas(128)
#else
#define APART
#endif

static _Alignas(128) struct {
	APART _Atomic uint64_t requests;
} tally[2];

static void *serve(void *arg)
{
	uintptr_t me = (uintptr_t)arg;
	uint64_t key = me + 1;
	for (int request = 0; request < 2200000; request++) {
		for (unsigned i = 0, steps = 190 + (key >> 58); i < steps; i++)
			key = (key ^ key >> 29) * 6364136223846793005u + 1;
		key += atomic_fetch_add(&tally[me].requests, 1);
	}
	return (void *)(uintptr_t)key;
}

int main(void)
{
	pthread_t t[2];
	uint64_t sum = 0;
	for (uintptr_t i = 0; i < 2; i++)
		if (pthread_create(&t[i], NULL, serve, (void *)i))
			return 1;
	for (int i = 0; i < 2; i++) {
		void *key;
		pthread_join(t[i], &key);
		sum += (uintptr_t)key;
	}
	printf("checksum %llu\n", (unsigned long long)sum);
	return 0;
}
