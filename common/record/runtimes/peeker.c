#include "common/record/runtimes/peeker.h"

#include <string.h>

#include "common/base/compiler.h"

void peeker__init(struct peeker *peeker, const struct memory_reader *memory, unsigned int max_reads)
{
	peeker->memory = memory;
	peeker->reads_left = max_reads;
	peeker->failed = false;
	peeker->window_vaddr = 0;
	peeker->window_size = 0;
}

bool peeker__try(struct peeker *peeker, uint64_t vaddr, void *to, size_t size)
{
	uint64_t offset = vaddr - peeker->window_vaddr;
	if (peeker->failed)
		return false;
	if (offset < peeker->window_size && size <= peeker->window_size - offset) {
		memcpy(to, peeker->window + offset, size);
		return true;
	}
	if (vaddr < SMALLEST_PAGE || !peeker->reads_left)
		return false;
	peeker->reads_left--;
	return peeker->memory->read(peeker->memory->ctx, vaddr, to, size);
}

void peeker__prefetch(struct peeker *peeker, uint64_t vaddr, uint64_t size)
{
	size = MIN(size, sizeof(peeker->window));
	peeker->window_size = 0;
	if (!peeker__try(peeker, vaddr, peeker->window, size))
		return;
	peeker->window_vaddr = vaddr;
	peeker->window_size = size;
}

bool peeker__copy(struct peeker *peeker, uint64_t vaddr, void *to, size_t size)
{
	if (peeker__try(peeker, vaddr, to, size))
		return true;
	memset(to, 0, size);
	peeker->failed = true;
	return false;
}

/* Both architectures whose runtimes are read are little-endian. */
uint64_t peeker__number(struct peeker *peeker, uint64_t vaddr, size_t size)
{
	uint64_t number = 0;
	peeker__copy(peeker, vaddr, &number, MIN(size, sizeof(number)));
	return number;
}

bool peeker__string(struct peeker *peeker, uint64_t vaddr, char *to, size_t size)
{
	/* The page after the string's end may not be mapped. */
	size_t in_page = MIN(size - 1, SMALLEST_PAGE - vaddr % SMALLEST_PAGE);
	to[size - 1] = '\0';
	peeker__copy(peeker, vaddr, to, in_page);
	if (in_page < size - 1 && !memchr(to, '\0', in_page))
		peeker__copy(peeker, vaddr + in_page, to + in_page, size - 1 - in_page);
	return !peeker->failed;
}
