// build: cc -O2 -g -pthread
// expect: clean
// names:
// about: Both threads run the same instructions on thread-local variables, whose addresses differ
// only by the thread pointer.

#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>

#include "workload.h"

#define STEPS SCALED(240000000u)

static _Thread_local _Alignas(128) _Atomic uint64_t calls_made;
static _Thread_local volatile uint64_t size_classes[4];

static void *account(void *arg)
{
	uint64_t *io = arg, r = *io;
	for (uint32_t i = 0; i < STEPS; i++) {
		r = r * 6364136223846793005u + 1;
		size_classes[r >> 62] += 16;
		atomic_fetch_add_explicit(&calls_made, 1, memory_order_relaxed);
	}
	*io = calls_made * 31 + size_classes[0] + 3 * size_classes[3];
	return NULL;
}

int main(void)
{
	uint64_t x = 1, y = 2;
	pthread_t a, b;
	if (pthread_create(&a, NULL, account, &x) || pthread_create(&b, NULL, account, &y))
		return 1;
	pthread_join(a, NULL);
	pthread_join(b, NULL);
	printf("checksum %" PRIu64 "\n", x * 31 + y);
	return 0;
}
