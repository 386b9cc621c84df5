/* All that planning asks of the system, so that tests can stand in for any CPU and kernel. */
#pragma once

#include <linux/perf_event.h>

struct host {
	const char *root; /* of /sys and /proc; "" for this system */
	/* perf_event_open(), returning a descriptor or a negated errno value. */
	int (*open)(void *ctx, const struct perf_event_attr *attr, int pid, int cpu, int group_fd);
	void *ctx;
};

extern const struct host host__system;
