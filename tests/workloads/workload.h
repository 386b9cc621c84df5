/*
 * Programs with known answers. Each starts with `build`, `expect` and `names` lines, and may add
 * `unused` (fields that must not be blamed) and `allow` (further verdicts that are right too).
 * Built with -DFIXED, a falsely shared program becomes its twin without the false sharing.
 */
#pragma once

#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>

#ifndef FIXED
#define APART
#elif defined(__cplusplus)
#define APART alignas(128)
#else
#define APART _Alignas(128)
#endif

/* An emulated CPU gets fewer iterations, with -DSLOWDOWN=N. */
#ifndef SLOWDOWN
#define SLOWDOWN 1
#endif
#define SCALED(iterations) ((iterations) / SLOWDOWN)

enum {
	MAX_THREADS = 64
};

/* Calls `body` on `count` threads, each with a pointer to its own number, and waits for them. */
static inline void run_threads(int count, void *(*body)(void *))
{
	pthread_t threads[MAX_THREADS];
	int numbers[MAX_THREADS];
	for (int i = 0; i < count; i++) {
		numbers[i] = i;
		if (pthread_create(&threads[i], NULL, body, &numbers[i]))
			exit(1);
	}
	for (int i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
}

/* A step of arithmetic that the compiler cannot drop or merge with the next. */
static inline __attribute__((always_inline)) uint64_t stir(uint64_t state)
{
	state = state * 6364136223846793005U + 1442695040888963407U;
	__asm__ volatile("" : "+r"(state));
	return state;
}
