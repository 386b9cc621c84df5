// build: cc -O2 -g -pthread
// expect: clean
// names:
// about: Two busy threads write different fields of the same two lines, but they swap lines at a
// barrier every few tens of milliseconds and never use one at the same time.

#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>

#include "workload.h"

#define PHASES 24
#define STEPS SCALED(9000000u)

struct batch {
	_Alignas(128) _Atomic uint64_t parsed;
	_Atomic uint64_t emitted;
};

static struct batch double_buffer[2];
static _Alignas(128) pthread_barrier_t swap_point;

static void *parse_stage(void *arg)
{
	for (int phase = 0; phase < PHASES; phase++) {
		struct batch *b = &double_buffer[phase & 1];
		for (uint32_t i = 0; i < STEPS; i++)
			atomic_fetch_add_explicit(&b->parsed, 1 + (i & 1), memory_order_relaxed);
		pthread_barrier_wait(&swap_point);
	}
	return arg;
}

static void *emit_stage(void *arg)
{
	for (int phase = 0; phase < PHASES; phase++) {
		struct batch *b = &double_buffer[~phase & 1];
		for (uint32_t i = 0; i < STEPS; i++)
			atomic_fetch_add_explicit(&b->emitted, 1 + (i & 3), memory_order_relaxed);
		pthread_barrier_wait(&swap_point);
	}
	return arg;
}

int main(void)
{
	pthread_t a, b;
	uint64_t sum = 0;
	pthread_barrier_init(&swap_point, NULL, 2);
	if (pthread_create(&a, NULL, parse_stage, NULL) ||
	    pthread_create(&b, NULL, emit_stage, NULL))
		return 1;
	pthread_join(a, NULL);
	pthread_join(b, NULL);
	for (int i = 0; i < 2; i++)
		sum = (sum * 31 + double_buffer[i].parsed) * 31 + double_buffer[i].emitted;
	printf("checksum %llu\n", (unsigned long long)sum);
	return 0;
}
