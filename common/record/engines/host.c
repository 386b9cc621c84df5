#include "common/record/engines/host.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/base/compiler.h"

static int open_event(void *ctx UNUSED, const struct perf_event_attr *attr, int pid, int cpu,
		      int group_fd)
{
	/* The kernel may write to `size`. */
	struct perf_event_attr copy = *attr;
	long fd = syscall(SYS_perf_event_open, &copy, pid, cpu, group_fd, PERF_FLAG_FD_CLOEXEC);
	return fd < 0 ? -errno : (int)fd;
}

const struct host host__system = { .root = "", .open = open_event };
