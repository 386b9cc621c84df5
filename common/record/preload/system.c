#include "common/record/preload/system.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
	KERNEL_SIGSET_SIZE = 8
};

void *system__map(void *where, size_t size, int flags, int fd)
{
	void *memory = (void *)syscall(SYS_mmap, where, size, PROT_READ | PROT_WRITE,
				       flags | MAP_NORESERVE, fd, 0L);
	if (memory == MAP_FAILED)
		return NULL;
	syscall(SYS_madvise, memory, size, MADV_DONTDUMP);
	syscall(SYS_madvise, memory, size, MADV_NOHUGEPAGE);
	return memory;
}

void *system__map_private(size_t size)
{
	return system__map(NULL, size, MAP_PRIVATE | MAP_ANONYMOUS, -1);
}

bool system__can_read(uintptr_t address)
{
	/* The kernel reads the signal set before it rejects the operation. */
	int saved_errno = errno;
	syscall(SYS_rt_sigprocmask, -1, address, NULL, KERNEL_SIGSET_SIZE);
	bool readable = address && errno == EINVAL;
	errno = saved_errno;
	return readable;
}

struct stat system__status_of(const char *path)
{
	struct stat status = { 0 };
	syscall(SYS_newfstatat, AT_FDCWD, path, &status, 0);
	return status;
}

uint64_t system__limit_of(int resource)
{
	struct rlimit limit = { .rlim_cur = RLIM_INFINITY };
	syscall(SYS_prlimit64, 0, resource, NULL, &limit);
	return limit.rlim_cur;
}
