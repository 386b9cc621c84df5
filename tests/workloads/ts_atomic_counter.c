// build: cc -O2 -g -pthread
// expect: true-sharing
// names: id_source next_serial
// unused: label created_at
// about: Both threads draw numbers from one atomic field, so no amount of padding would help.

#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>

#include "workload.h"

#define DRAWS SCALED(65000000u)

struct sequence {
	char label[24];
	_Atomic uint64_t next_serial;
	uint64_t created_at;
};

_Alignas(128) struct sequence id_source = { .label = "orders" };

static void *draw_loop(void *arg)
{
	uint64_t sum = 0;
	for (uint32_t i = 0; i < DRAWS; i++)
		sum += atomic_fetch_add_explicit(&id_source.next_serial, 1, memory_order_relaxed);
	*(uint64_t *)arg = sum;
	return NULL;
}

int main(void)
{
	uint64_t x, y;
	pthread_t a, b;
	if (pthread_create(&a, NULL, draw_loop, &x) || pthread_create(&b, NULL, draw_loop, &y))
		return 1;
	pthread_join(a, NULL);
	pthread_join(b, NULL);
	printf("checksum %" PRIu64 "\n", x + y);
	return 0;
}
