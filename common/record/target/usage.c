#include "common/record/target/usage.h"

#include <inttypes.h>

#include "common/base/clock.h"
#include "common/base/file.h"
#include "common/base/vec.h"
#include "common/env/env.h"
#include "common/record/target/procfs.h"

enum {
	FLAG_EXITING = 4 /* the kernel's PF_EXITING */
};

static uint64_t from_clock_ticks(uint64_t count)
{
	return count * (NS_PER_SECOND / sysconf(_SC_CLK_TCK));
}

static uint64_t stat_number(const char *stat, enum stat_field field)
{
	return strtoull(procfs__stat_field(stat, field) ?: "", NULL, 10);
}

bool usage__read_thread(int32_t tid, struct thread_usage *usage)
{
	AUTO_FREE char *stat = file__read_text("/proc/%d/task/%d/stat", tid, tid);
	AUTO_FREE char *schedstat = file__read_text("/proc/%d/task/%d/schedstat", tid, tid);
	const char *state = procfs__stat_field(stat, STAT_STATE);
	if (!state)
		return false;
	*usage = (struct thread_usage){
		.user_ns = from_clock_ticks(stat_number(stat, STAT_USER_TIME)),
		.runnable = *state == 'R',
		.exiting = stat_number(stat, STAT_FLAGS) & FLAG_EXITING,
	};
	if (schedstat) {
		char *rest;
		usage->running_ns = strtoull(schedstat, &rest, 10);
		usage->waiting_ns = strtoull(rest, NULL, 10);
	}
	return true;
}

uint64_t usage__process_running_ns(int32_t pid)
{
	clockid_t clock;
	struct timespec used;
	if (clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &used) != 0)
		return 0;
	return used.tv_sec * NS_PER_SECOND + used.tv_nsec;
}

uint64_t usage__process_user_ns(int32_t pid)
{
	AUTO_FREE char *stat = file__read_text("/proc/%d/stat", pid);
	return from_clock_ticks(stat_number(stat, STAT_USER_TIME) +
				stat_number(stat, STAT_CHILDREN_USER_TIME));
}

void usage__read_idle(struct idle_times *idle)
{
	AUTO_FREE char *text = file__read_text("/proc/stat");
	char *rest = text;
	strsep(&rest, "\n"); /* the sum over all CPUs */
	for (const char *line; (line = strsep(&rest, "\n"));) {
		unsigned int cpu;
		uint64_t plain;
		uint64_t for_io;
		if (sscanf(line, "cpu%u %*u %*u %*u %" SCNu64 " %" SCNu64, &cpu, &plain, &for_io) !=
			    3 ||
		    cpu >= ENV_MAX_CPUS)
			return;
		while (idle->len <= cpu)
			vec__append(idle);
		idle->items[cpu] = from_clock_ticks(plain + for_io);
	}
}
