/* Opening one event, with what all of the recorder's events have in common. */
#pragma once

#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* Lets every record say which event wrote it, where, and when by the recorder's own clock. */
static inline void attr__add_identity(struct perf_event_attr *attr)
{
	attr->sample_type |=
		PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU;
	attr->sample_id_all = 1;
	attr->use_clockid = 1;
	attr->clockid = CLOCK_MONOTONIC;
}

/* An event that never samples, and that any user who may sample at all may open. */
static inline struct perf_event_attr attr__dummy(void)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = PERF_ATTR_SIZE_VER3,
		.config = PERF_COUNT_SW_DUMMY,
		.sample_period = 1,
		.exclude_kernel = 1,
		.exclude_hv = 1,
	};
	attr__add_identity(&attr);
	return attr;
}

/* Whether the user part of the event's call chains is left to the recorder; see chains.h. */
static inline bool attr__needs_unwinding(const struct perf_event_attr *attr)
{
	return attr->exclude_callchain_user;
}

static inline int attr__open(const struct perf_event_attr *attr, int pid, int cpu, int group_fd)
{
	/* The kernel may write to `size`. */
	struct perf_event_attr copy = *attr;
	return (int)syscall(SYS_perf_event_open, &copy, pid, cpu, group_fd, PERF_FLAG_FD_CLOEXEC);
}
