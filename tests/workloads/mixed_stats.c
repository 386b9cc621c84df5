// build: cc -O2 -g -pthread
// expect: mixed
// names: traffic all_packets own_packets
// allow: true-sharing
// about: Each thread counts in a slot of its own and in a total, all on one line.

#include <stdatomic.h>

#include "workload.h"

#define STEPS SCALED(25000000U)

static _Alignas(128) struct {
	_Atomic uint64_t all_packets;
	struct {
		APART _Atomic uint64_t own_packets;
	} ports[2];
} traffic;

static void *forward(void *number)
{
	int port = *(int *)number;
	for (uint32_t i = 0; i < STEPS; i++) {
		atomic_fetch_add_explicit(&traffic.all_packets, 1, memory_order_relaxed);
		atomic_fetch_add_explicit(&traffic.ports[port].own_packets, 1,
					  memory_order_relaxed);
	}
	return NULL;
}

int main(void)
{
	run_threads(2, forward);
}
