#include "common/record/engines/host.h"

#include <errno.h>

#include "common/base/compiler.h"
#include "common/record/kernel/attr.h"

static int open_event(void *ctx UNUSED, const struct perf_event_attr *attr, int pid, int cpu,
		      int group_fd)
{
	int fd = attr__open(attr, pid, cpu, group_fd);
	return fd < 0 ? -errno : fd;
}

const struct host host__system = { .root = "", .open = open_event };
