#include "common/record/target/shared_pages.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "common/base/cleanup.h"

/* From the kernel's Documentation/admin-guide/mm/pagemap.rst. */
#define PAGE_IS_EXCLUSIVE (UINT64_C(1) << 56)
#define PAGE_IS_FILE_OR_SHARED (UINT64_C(1) << 61)
#define PAGE_IS_PRESENT (UINT64_C(1) << 63)

static __thread struct {
	int32_t pid;
	int fd;
} pagemap = { .fd = -1 };

static int open_of_task(int32_t tid, const char *name)
{
	char path[64];
	snprintf(path, sizeof(path), "/proc/%d/%s", tid, name);
	return open(path, O_RDONLY | O_CLOEXEC);
}

void shared_pages__close(void)
{
	cleanup__close(&pagemap.fd);
	pagemap.fd = -1;
}

static bool read_entry(uint64_t vaddr, uint64_t *entry)
{
	off_t offset = vaddr / getpagesize() * sizeof(*entry);
	return pread(pagemap.fd, entry, sizeof(*entry), offset) == sizeof(*entry);
}

bool shared_pages__include(struct task_id task, uint64_t vaddr)
{
	uint64_t entry;
	/* After an exec, the open file is that of an address space that has gone. */
	if (task.pid != pagemap.pid || !read_entry(vaddr, &entry)) {
		shared_pages__close();
		pagemap.pid = task.pid;
		pagemap.fd = open_of_task(task.tid, "pagemap");
		if (!read_entry(vaddr, &entry))
			return false;
	}
	return (entry & (PAGE_IS_PRESENT | PAGE_IS_FILE_OR_SHARED | PAGE_IS_EXCLUSIVE)) ==
	       PAGE_IS_PRESENT;
}

bool shared_pages__read(struct task_id task, uint64_t vaddr, void *to, size_t size)
{
	AUTO_CLOSE int fd = open_of_task(task.tid, "mem");
	return pread(fd, to, size, vaddr) == (ssize_t)size;
}
