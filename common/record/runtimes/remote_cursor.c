#include "common/record/runtimes/remote_cursor.h"

#include <string.h>

#include "common/base/compiler.h"

void remote_cursor__init(struct remote_cursor *remote, const struct memory_reader *memory,
			 unsigned int max_reads)
{
	remote->memory = memory;
	remote->reads_left = max_reads;
	remote->failed = false;
	remote->window_vaddr = 0;
	remote->window_size = 0;
}

bool remote_cursor__try(struct remote_cursor *remote, uint64_t vaddr, void *to, size_t size)
{
	uint64_t offset = vaddr - remote->window_vaddr;
	if (remote->failed)
		return false;
	if (offset < remote->window_size && size <= remote->window_size - offset) {
		memcpy(to, remote->window + offset, size);
		return true;
	}
	if (vaddr < SMALLEST_PAGE || !remote->reads_left)
		return false;
	remote->reads_left--;
	return remote->memory->read(remote->memory->ctx, vaddr, to, size);
}

void remote_cursor__prefetch(struct remote_cursor *remote, uint64_t vaddr, uint64_t size)
{
	size = MIN(size, sizeof(remote->window));
	remote->window_size = 0;
	if (!remote_cursor__try(remote, vaddr, remote->window, size))
		return;
	remote->window_vaddr = vaddr;
	remote->window_size = size;
}

bool remote_cursor__copy(struct remote_cursor *remote, uint64_t vaddr, void *to, size_t size)
{
	if (remote_cursor__try(remote, vaddr, to, size))
		return true;
	memset(to, 0, size);
	remote->failed = true;
	return false;
}

/* Both architectures whose runtimes are read are little-endian. */
uint64_t remote_cursor__number(struct remote_cursor *remote, uint64_t vaddr, size_t size)
{
	uint64_t number = 0;
	remote_cursor__copy(remote, vaddr, &number, MIN(size, sizeof(number)));
	return number;
}

bool remote_cursor__string(struct remote_cursor *remote, uint64_t vaddr, char *to, size_t size)
{
	/* The page after the string's end may not be mapped. */
	size_t in_page = MIN(size - 1, SMALLEST_PAGE - vaddr % SMALLEST_PAGE);
	to[size - 1] = '\0';
	remote_cursor__copy(remote, vaddr, to, in_page);
	if (in_page < size - 1 && !memchr(to, '\0', in_page))
		remote_cursor__copy(remote, vaddr + in_page, to + in_page, size - 1 - in_page);
	return !remote->failed;
}
