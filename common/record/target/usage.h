/* The CPU time that the kernel accounts to tasks and CPUs. What cannot be read is 0. */
#pragma once

#include <stdbool.h>

#include "common/base/idset.h"

struct thread_usage {
	uint64_t running_ns;
	uint64_t waiting_ns; /* on a run queue; each wait is added when it ends */
	uint64_t user_ns;
	bool runnable;
	bool exiting; /* or already a zombie */
};

/* Fails if the thread has gone. */
bool usage__read_thread(int32_t tid, struct thread_usage *usage);

/* These two include the threads that have ended. The user time includes waited-for children too. */
uint64_t usage__process_running_ns(int32_t pid);
uint64_t usage__process_user_ns(int32_t pid);

struct idle_times {
	uint64_t *items; /* nanoseconds, by CPU */
	size_t len;
	size_t capacity;
};

void usage__read_idle(struct idle_times *idle);
