// build: cc -O2 -g -pthread
// expect: clean
// names:
// about: Both threads spend all their time waiting on loads from one line, which the main thread
// filled in before they started and nobody writes again.

#include <inttypes.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>

#include "workload.h"

#define STEPS SCALED(350000000u)

/* Two cycles: one through the lower eight entries and one through the upper eight. */
static _Alignas(128) volatile uint32_t successor[16];

static void *walk(void *arg)
{
	uint64_t *io = arg, sum = 0;
	uint32_t at = (uint32_t)*io;
	for (uint32_t i = 0; i < STEPS; i++) {
		at = successor[at];
		sum += at;
	}
	*io = sum;
	return NULL;
}

int main(void)
{
	for (uint32_t i = 0; i < 16; i++)
		successor[i] = (i & 8) | ((i * 5 + 3) & 7);
	uint64_t x = 0, y = 8;
	pthread_t a, b;
	if (pthread_create(&a, NULL, walk, &x) || pthread_create(&b, NULL, walk, &y))
		return 1;
	pthread_join(a, NULL);
	pthread_join(b, NULL);
	printf("checksum %" PRIu64 "\n", x * 31 + y);
	return 0;
}
