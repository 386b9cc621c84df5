#include "common/record/kernel/ring.h"

#include <sys/mman.h>

enum {
	/* A mapping with the longest path, or a usual tick with the deepest chain, is smaller. */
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
static const struct perf_event_header *record_at(const struct ring *ring, uint64_t position,
						 struct buffer *straddling)
{
	size_t offset = position & (ring->size - 1);
	const struct perf_event_header *header = (const void *)(ring->data + offset);
	size_t size = header->size;
	size_t before_end = ring->size - offset;
	if (size <= before_end || size > ring->size)
		return header;
	straddling->len = 0;
	buffer__put(straddling, header, before_end);
	buffer__put(straddling, ring->data, size - before_end);
	return (const void *)straddling->bytes;
}

static uint64_t head_of(const struct ring *ring)
{
	return __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
}

struct error *ring__drain(struct ring *ring, ring_reader read, void *ctx)
{
	uint64_t head = head_of(ring);
	uint64_t tail = ring->control->data_tail;
	if (tail == head)
		return NULL;
	struct error *err = NULL;
	size_t largest = LARGE_RECORD_BYTES;
	while (!err && tail != head) {
		const struct perf_event_header *header = record_at(ring, tail, &ring->straddling);
		if (header->size < sizeof(*header) || header->size > head - tail)
			return error__new("the kernel wrote a record of impossible size %u",
					  header->size);
		tail += header->size;
		largest = MAX(largest, header->size);
		err = read(ctx, header);
	}
	head = __atomic_load_n(&ring->control->data_head, __ATOMIC_RELAXED);
	ring->was_full = head - ring->control->data_tail + largest > ring->size;
	__atomic_store_n(&ring->control->data_tail, tail, __ATOMIC_RELEASE);
	return err;
}

/* What the draining thread has given back stays intact until the kernel comes round to it. */
static bool is_intact(const struct ring *ring, uint64_t position)
{
	return head_of(ring) - position <= ring->size / 2;
}

bool ring__peek(const struct ring *ring, uint64_t *position,
		void (*show)(void *ctx, const struct perf_event_header *header), void *ctx)
{
	AUTO_BUFFER straddling = { 0 };
	uint64_t start = *position;
	uint64_t head = *position = head_of(ring);
	for (uint64_t at = start; at != head;) {
		if (!is_intact(ring, start))
			return false;
		const struct perf_event_header *header = record_at(ring, at, &straddling);
		if (header->size < sizeof(*header) || header->size > head - at)
			return false;
		at += header->size;
		show(ctx, header);
	}
	return is_intact(ring, start);
}

bool ring__is_filling(const struct ring *ring)
{
	uint64_t tail = __atomic_load_n(&ring->control->data_tail, __ATOMIC_RELAXED);
	return head_of(ring) - tail >= ring->size / RING_WAKEUP_FRACTION;
}
