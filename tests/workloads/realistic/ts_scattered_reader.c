// build: cc -O2 -g -pthread
// expect: true-sharing
// names: quotes
// about: One thread updates random entries of a 200-line table while the other reads random
// entries.

#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>

enum {
	QUOTES = 200
};

static struct {
	_Alignas(64) _Atomic uint64_t price;
} quotes[QUOTES];
static _Alignas(128) atomic_bool closed;

static void *publish(void *arg)
{
	uint32_t random = 1;
	for (int i = 0; i < 80000000; i++) {
		random = random * 1664525 + 1013904223;
		quotes[(random >> 16) % QUOTES].price++;
	}
	closed = 1;
	return arg;
}

int main(void)
{
	pthread_t publisher;
	if (pthread_create(&publisher, NULL, publish, NULL))
		return 1;
	uint32_t random = 2;
	while (!closed)
		for (int i = 0; i < 1000; i++) {
			random = random * 1664525 + 1013904223;
			(void)quotes[(random >> 16) % QUOTES].price;
		}
	pthread_join(publisher, NULL);
	printf("checksum %llu\n", (unsigned long long)quotes[0].price);
	return 0;
}
