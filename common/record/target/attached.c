#include "common/record/target/attached.h"

#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "common/base/file.h"
#include "common/record/target/procfs.h"
#include "common/record/target/signals.h"

/* The first version of the kernel's struct pidfd_info, which older headers lack. */
struct process_info {
	uint64_t mask;
	uint64_t cgroup;
	uint32_t ids[11];
	int32_t wait_status;
};

#define GET_PROCESS_INFO _IOWR(0xff, 11, struct process_info)
#define PROCESS_INFO_EXIT (UINT64_C(1) << 3)

void attached__init(struct attached *attached, const struct idset *pids)
{
	vec__for_each(pid, pids)
		vec__push(&attached->processes,
			  (struct attached_process){ *pid, (int)syscall(SYS_pidfd_open, *pid, 0) });
}

void attached__exit(struct attached *attached)
{
	vec__for_each(process, &attached->processes)
		cleanup__close(&process->pidfd);
	vec__exit(&attached->processes);
}

/* /proc has it until the parent collects it, and the pidfd from then on. */
static int wait_status_of(const struct attached_process *process)
{
	AUTO_FREE char *stat = file__read_text("/proc/%d/stat", process->pid);
	struct process_info info = { .mask = PROCESS_INFO_EXIT };
	if (ioctl(process->pidfd, GET_PROCESS_INFO, &info) == 0 && info.mask & PROCESS_INFO_EXIT)
		return info.wait_status;
	/* The same field holds the signal that has stopped a process. */
	const char *state = procfs__stat_field(stat, STAT_STATE);
	if (!state || *state == 'T' || *state == 't')
		return 0;
	return (int)strtol(procfs__stat_field(stat, STAT_EXIT_CODE) ?: "", NULL, 10);
}

int attached__find_failure(const struct attached *attached)
{
	vec__for_each(process, &attached->processes) {
		int status = wait_status_of(process);
		/* A process that catches such a request often answers as a shell would. */
		int signal = WIFSIGNALED(status) ? WTERMSIG(status)
						 : WEXITSTATUS(status) - STATUS_SIGNAL_BASE;
		if (status && !signals__is_stop(signal))
			return status;
	}
	return 0;
}
