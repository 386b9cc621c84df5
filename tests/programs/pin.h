/* On a busy machine the scheduler may leave two threads on one CPU, where they cannot contend. */
#pragma once

#include <pthread.h>
#include <sched.h>

/* Holds `thread` to the CPU of that rank among those that the process may use. */
static inline void pin(pthread_t thread, int rank)
{
	cpu_set_t allowed;
	cpu_set_t chosen;
	CPU_ZERO(&chosen);
	if (sched_getaffinity(0, sizeof(allowed), &allowed))
		return;
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		if (CPU_ISSET(cpu, &allowed) && rank-- == 0)
			CPU_SET(cpu, &chosen);
	}
	pthread_setaffinity_np(thread, sizeof(chosen), &chosen);
}
