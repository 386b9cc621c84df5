#include "common/record/engines/host.h"

#include <errno.h>

#include "common/base/cleanup.h"
#include "common/record/kernel/attr.h"
#include "common/record/kernel/ring.h"

static int open_event(void *ctx UNUSED, const struct perf_event_attr *attr, int pid, int cpu,
		      int group_fd)
{
	int fd = attr__open(attr, pid, cpu, group_fd);
	return fd < 0 ? -errno : fd;
}

/* Of the largest ring that fits in `pages` with its control page. */
static size_t data_pages_within(size_t pages)
{
	size_t data_pages = 1;
	while (data_pages < pages)
		data_pages *= 2;
	return data_pages / 2;
}

/*
 * The kernel charges rings and AUX areas alike: first to an allowance that all of a user's
 * processes share, and then to RLIMIT_MEMLOCK. Nothing tells how much of the first is left, so this
 * maps rings of idle events that add up to `pages`.
 */
static bool can_lock(void *ctx, size_t pages)
{
	if (!pages)
		return true;
	struct perf_event_attr attr = attr__dummy();
	attr.disabled = 1;
	AUTO_CLOSE int fd = attr__open(&attr, 0, -1, -1);
	size_t data_pages = data_pages_within(pages);
	CLEANUP(ring__unmap) struct ring ring = { 0 };
	return fd >= 0 && ring__map(&ring, fd, data_pages) && can_lock(ctx, pages - data_pages - 1);
}

const struct host host__system = { .root = "", .open = open_event, .can_lock = can_lock };
