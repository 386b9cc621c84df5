#include "common/record/kernel/ring.h"

#include <sys/mman.h>

enum {
	/* A mapping with the longest path, or a tick with the deepest call chain, is smaller. */
	LARGE_RECORD_BYTES = 8192,
};

bool ring__map(struct ring *ring, int fd, size_t pages)
{
	size_t page_size = getpagesize();
	uint8_t *base =
		mmap(NULL, (1 + pages) * page_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (base == MAP_FAILED)
		return false;
	*ring = (struct ring){
		.control = (struct perf_event_mmap_page *)base,
		.data = base + page_size,
		.size = pages * page_size,
	};
	return true;
}

void ring__unmap(struct ring *ring)
{
	if (ring->control)
		munmap(ring->control, getpagesize() + ring->size);
	buffer__exit(&ring->straddling);
	ring->control = NULL;
}

/* Records are multiples of eight bytes, so a header never straddles the end. */
static const struct perf_event_header *record_at(struct ring *ring, uint64_t position)
{
	size_t offset = position & (ring->size - 1);
	const struct perf_event_header *header = (const void *)(ring->data + offset);
	size_t before_end = ring->size - offset;
	if (header->size <= before_end || header->size > ring->size)
		return header;
	ring->straddling.len = 0;
	buffer__put(&ring->straddling, header, before_end);
	buffer__put(&ring->straddling, ring->data, header->size - before_end);
	return (const void *)ring->straddling.bytes;
}

struct error *ring__drain(struct ring *ring, ring_reader read, void *ctx)
{
	uint64_t head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
	uint64_t tail = ring->control->data_tail;
	if (tail == head)
		return NULL;
	struct error *err = NULL;
	while (!err && tail != head) {
		const struct perf_event_header *header = record_at(ring, tail);
		if (header->size < sizeof(*header) || header->size > head - tail)
			return error__new("the kernel wrote a record of impossible size %u",
					  header->size);
		tail += header->size;
		err = read(ctx, header);
	}
	head = __atomic_load_n(&ring->control->data_head, __ATOMIC_RELAXED);
	ring->was_full = head - ring->control->data_tail + LARGE_RECORD_BYTES > ring->size;
	__atomic_store_n(&ring->control->data_tail, tail, __ATOMIC_RELEASE);
	return err;
}
