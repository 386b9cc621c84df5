// build: cc -O2 -g -pthread
// expect: true-sharing
// names: pool phase
// avoid: shard-counter
// about: Two threads do unequal slices of small matrix products and meet at a spinning barrier
// whose arrival count and phase share a line. FIXED puts the two words on lines of their own.

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define OPS 600000
#define WIDTH 64

#ifdef FIXED
#define APART _Alignas(128)
#else
#define APART
#endif

static _Alignas(128) struct {
	int members;
	APART atomic_int arrived;
	APART atomic_int phase;
} pool = { 2 };
static _Alignas(128) float weights[64][WIDTH];

static __attribute__((noinline)) void meet(void)
{
	int phase = atomic_load_explicit(&pool.phase, memory_order_relaxed);
	if (atomic_fetch_add(&pool.arrived, 1) == pool.members - 1) {
		atomic_store_explicit(&pool.arrived, 0, memory_order_relaxed);
		atomic_fetch_add(&pool.phase, 1);
		return;
	}
	for (int spins = 1; atomic_load_explicit(&pool.phase, memory_order_acquire) == phase;
	     spins++)
		if (spins % 4096 == 0)
			sched_yield();
}

static __attribute__((noinline)) float dot(const float *a, const float *b)
{
	float sum = 0;
	for (int i = 0; i < WIDTH; i++)
		sum += a[i] * b[i];
	return sum;
}

static void *worker(void *arg)
{
	float input[WIDTH];
	double total = 0;
	for (int i = 0; i < WIDTH; i++)
		input[i] = i % 5;
	for (int step = 0; step < OPS; step++) {
		for (int row = 0, rows = (step + (uintptr_t)arg) % 2 ? 40 : 16; row < rows; row++)
			total += dot(weights[row], input);
		meet();
	}
	return (void *)(uintptr_t)total;
}

int main(void)
{
	for (int i = 0; i < 64 * WIDTH; i++)
		weights[i / WIDTH][i % WIDTH] = i % 3;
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
}
