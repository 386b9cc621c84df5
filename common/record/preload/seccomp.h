/* For both ends of the channel. */
#pragma once

#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Of this process, or -1 if unknown. It allocates nothing. */
static inline int32_t seccomp__count_filters(void)
{
	static const char key[] = "\nSeccomp_filters:";
	char status[8192] = "";
	long fd = syscall(SYS_openat, AT_FDCWD, "/proc/self/status", O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return -1;
	syscall(SYS_read, fd, status, sizeof(status) - 1);
	syscall(SYS_close, fd);
	const char *found = strstr(status, key);
	return found ? strtol(found + strlen(key), NULL, 10) : -1;
}
