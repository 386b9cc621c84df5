// build: cc -O2 -g
// expect: clean
// names:
// about: A single thread runs atomic updates on two fields of one line and hops between CPUs, so
// the line is written from several CPUs but never contended.

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <inttypes.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>

#include "workload.h"

#define HOPS 100
#define STEPS SCALED(2400000u)

static _Alignas(128) struct {
	_Atomic uint64_t pushed;
	_Atomic uint64_t popped;
} queue_depth;

/* Best effort: the result does not depend on whether the move succeeds. */
static void move_to_next_cpu(const cpu_set_t *allowed)
{
	int here = sched_getcpu();
	for (int step = 1; step <= CPU_SETSIZE; step++) {
		int cpu = (here + step) % CPU_SETSIZE;
		if (CPU_ISSET(cpu, allowed)) {
			cpu_set_t one;
			CPU_ZERO(&one);
			CPU_SET(cpu, &one);
			sched_setaffinity(0, sizeof one, &one);
			return;
		}
	}
}

int main(void)
{
	cpu_set_t allowed;
	CPU_ZERO(&allowed);
	sched_getaffinity(0, sizeof allowed, &allowed);
	for (int hop = 0; hop < HOPS; hop++) {
		_Atomic uint64_t *side = hop & 1 ? &queue_depth.popped : &queue_depth.pushed;
		move_to_next_cpu(&allowed);
		for (uint32_t i = 0; i < STEPS; i++)
			atomic_fetch_add_explicit(side, 1 + (i & 1), memory_order_relaxed);
	}
	printf("checksum %" PRIu64 "\n", queue_depth.pushed * 31 + queue_depth.popped);
	return 0;
}
