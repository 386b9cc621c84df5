// build: cc -O2 -g -pthread
// expect: false-sharing
// names: bytes_in_use
// about: A malloc wrapper adds to the calling thread's slot of a packed global array with plain
// stores; nobody sums the slots until the end.

#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "request.h"

#define OPS 7000000
#define WORK 40

#ifdef FIXED
#define STRIDE 16
#else
#define STRIDE 1
#endif
static _Alignas(128) long long bytes_in_use[16 * STRIDE];
static __thread int my_slot;

NOINLINE void *counted_alloc(size_t size)
{
	void *p = malloc(size);
	bytes_in_use[my_slot * STRIDE] += malloc_usable_size(p);
	return p;
}

NOINLINE void counted_free(void *p)
{
	bytes_in_use[my_slot * STRIDE] -= malloc_usable_size(p);
	free(p);
}

static void *worker(void *arg)
{
	my_slot = (int)(uintptr_t)arg;
	char *live[64] = { 0 };
	uint64_t sum = 0;
	for (uint64_t i = 0; i < OPS; i++) {
		uint64_t h = hash_request(i * 2 + my_slot, WORK);
		char **place = &live[h % 64];
		if (*place) {
			sum += (unsigned char)**place;
			counted_free(*place);
		}
		*place = counted_alloc(16 + (h >> 8) % 200);
		memcpy(*place, &h, sizeof h);
	}
	return (void *)sum;
}

int main(void)
{
	pthread_t threads[2];
	uintptr_t sum = 0;
	for (uintptr_t i = 0; i < 2; i++)
		if (pthread_create(&threads[i], NULL, worker, (void *)i))
			return 1;
	for (int i = 0; i < 2; i++) {
		void *result;
		pthread_join(threads[i], &result);
		sum = sum * 31 + (uintptr_t)result;
	}
	printf("checksum %llu\n", (unsigned long long)sum);
	return bytes_in_use[0] + bytes_in_use[STRIDE] < 0;
}
