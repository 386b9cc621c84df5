/* What the recorder's own work costs, for the parts that keep to a budget. */
#pragma once

#include "common/base/clock.h"

static inline uint64_t cpu_time__of_thread_ns(void)
{
	struct timespec used;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	return used.tv_sec * NS_PER_SECOND + used.tv_nsec;
}
