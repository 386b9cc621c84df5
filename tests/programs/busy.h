/* For programs that must be sampled at a known address, however busy the machine is. */
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define CHECK(condition)                                                        \
	do {                                                                    \
		if (!(condition)) {                                             \
			fprintf(stderr, "line %d: %s\n", __LINE__, #condition); \
			exit(1);                                                \
		}                                                               \
	} while (0)

/* Several ticks even of a scheduler that runs at 100 Hz. */
#ifndef BUSY_MS
#define BUSY_MS 60
#endif

static inline int64_t cpu_time_ms(void)
{
	struct timespec used;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	return used.tv_sec * 1000 + used.tv_nsec / 1000000;
}

/* Spends CPU time on the word at `address`. */
static inline void hammer(void *address, int64_t duration_ms)
{
	for (int64_t end = cpu_time_ms() + duration_ms; cpu_time_ms() < end;) {
		for (int i = 0; i < 100000; i++)
			__atomic_fetch_add((long *)address, 1, __ATOMIC_RELAXED);
	}
}
