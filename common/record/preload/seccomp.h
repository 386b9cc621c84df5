/* For both ends of the channel. */
#pragma once

#include <fcntl.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

#define OWN_STATUS "/proc/self/status"

/*
 * Of a thread, or -1 if unknown. Before Linux 5.9 it is the mode, which shows only the first.
 * It allocates nothing, and calls nothing that a sanitizer intercepts.
 */
static inline int32_t seccomp__count_filters(const char *status_path)
{
	char status[8192];
	long fd = syscall(SYS_openat, AT_FDCWD, status_path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return -1;
	const char *end = status + syscall(SYS_read, fd, status, sizeof(status));
	syscall(SYS_close, fd);

	int32_t count = -1;
	for (const char *at = status; at < end;) {
		const char *key = "Seccomp";
		for (; *key && at < end && *at == *key; at++)
			key++;
		count = *key ? count : 0;
		for (; at < end && *at++ != '\n';) {
			if (!*key && at[-1] >= '0' && at[-1] <= '9')
				count = 10 * count + at[-1] - '0';
		}
	}
	return count;
}
