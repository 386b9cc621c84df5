/* All that planning asks of the system, so that tests can stand in for any CPU and kernel. */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>

struct host {
	const char *root; /* of /sys and /proc; "" for this system */
	/* perf_event_open(), returning a descriptor or a negated errno value. */
	int (*open)(void *ctx, const struct perf_event_attr *attr, int pid, int cpu, int group_fd);
	/* Whether the kernel would now let this process map that much for its events. */
	bool (*can_lock)(void *ctx, size_t pages);
	void *ctx;
};

extern const struct host host__system;
