/* What the recorder's test programs share: work measured in CPU time, whatever the load. */
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
	BUMPS_PER_LOOK = 20000
};

static inline long thread_cpu_ms(void)
{
	struct timespec now;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

#define FOR_CPU_MS(ms) for (long until_ = thread_cpu_ms() + (ms); thread_cpu_ms() < until_;)

/* Tells the test where something is. */
static inline void announce(const char *name, const volatile void *address)
{
	printf("%s %p\n", name, (const void *)address);
	fflush(stdout);
}

__attribute__((noinline, unused)) static void bump(uint64_t *counter, long ms)
{
	FOR_CPU_MS(ms)
	{
		for (int i = 0; i < BUMPS_PER_LOOK; i++)
			__atomic_fetch_add(counter, 1, __ATOMIC_RELAXED);
	}
}
