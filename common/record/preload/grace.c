#include "common/record/preload/grace.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/base/clock.h"

/* No such stretch takes this much CPU time, even with a page fault. */
#define PROGRESS_NS (2 * NS_PER_MS)

enum {
	PAUSE_NS = 250 * 1000,
	MAX_PAUSES = 4000,
	/* The flags of a clock ID for a thread's scheduled time. */
	THREAD_CLOCK_FLAGS = 6,
};

struct watched_thread {
	int folder_fd;
	int32_t tid;
	uint64_t done_at_ns;
};

bool grace__wait_for(bool (*condition)(const void *ctx), const void *ctx)
{
	for (int i = 0; i < MAX_PAUSES; i++) {
		if (condition(ctx))
			return true;
		syscall(SYS_nanosleep, &(struct timespec){ .tv_nsec = PAUSE_NS }, NULL);
	}
	return false;
}

static uint64_t cpu_time_ns(int32_t tid)
{
	struct timespec time = { 0 };
	syscall(SYS_clock_gettime, ~(uint32_t)tid << 3 | THREAD_CLOCK_FLAGS, &time);
	return time.tv_sec * NS_PER_SECOND + time.tv_nsec;
}

static bool sleeps_or_has_ended(int folder_fd)
{
	char text[64] = "";
	long fd = syscall(SYS_openat, folder_fd, "stat", O_RDONLY | O_CLOEXEC);
	if (fd >= 0) {
		syscall(SYS_read, fd, text, sizeof(text) - 1);
		syscall(SYS_close, fd);
	}
	const char *name_end = strrchr(text, ')');
	return name_end && (name_end[2] == 'S' || name_end[2] == 'Z');
}

static bool has_moved_on(const void *ctx)
{
	const struct watched_thread *thread = ctx;
	return syscall(SYS_tgkill, getpid(), thread->tid, 0) != 0 ||
	       cpu_time_ns(thread->tid) >= thread->done_at_ns ||
	       sleeps_or_has_ended(thread->folder_fd);
}

static bool wait_for_thread(int tasks_fd, const char *name)
{
	struct watched_thread thread = { .tid = (int32_t)strtol(name, NULL, 10) };
	if (!thread.tid || thread.tid == syscall(SYS_gettid))
		return true;
	thread.done_at_ns = cpu_time_ns(thread.tid) + PROGRESS_NS;
	thread.folder_fd = (int)syscall(SYS_openat, tasks_fd, name, O_PATH | O_CLOEXEC);
	bool moved_on = grace__wait_for(has_moved_on, &thread);
	syscall(SYS_close, thread.folder_fd);
	return moved_on;
}

bool grace__wait_for_threads(void)
{
	int fd = (int)syscall(SYS_openat, AT_FDCWD, "/proc/self/task", O_RDONLY | O_CLOEXEC);
	struct dirent64 entries[2];
	bool moved_on = true;
	long size;
	while (moved_on && (size = syscall(SYS_getdents64, fd, entries, sizeof(entries))) > 0) {
		for (long at = 0; moved_on && at < size;) {
			const struct dirent64 *entry = (const void *)((char *)entries + at);
			moved_on = wait_for_thread(fd, entry->d_name);
			at += entry->d_reclen;
		}
	}
	syscall(SYS_close, fd);
	return moved_on && size == 0;
}
