#include "common/record/engines/buffers.h"

#include <errno.h>

enum {
	RING_BYTES = 512 << 10,
	/* A busy CPU writes some 2 MB of packets a second, which are drained 20 times a second. */
	GENEROUS_AUX_BYTES = 4 << 20,
	AMPLE_AUX_BYTES = 512 << 10,
	GENEROUS_TOTAL_AUX_BYTES = 128 << 20,
	SMALLEST_BYTES = 64 << 10,
	/* The driver stops at a page boundary, and so leaves up to a page unused. */
	SMALLEST_AUX_PAGES = 4,
	/* One for the ring, and one for the AUX area. */
	CONTROL_PAGES = 2,
};

/* `bytes` counts unless the user has chosen the size. */
static size_t pages_or(size_t chosen_pages, size_t bytes, size_t page_size)
{
	return chosen_pages ?: MAX(bytes / page_size, 1);
}

static size_t best_aux_bytes(size_t nr_cpus)
{
	size_t bytes = GENEROUS_AUX_BYTES;
	while (bytes > AMPLE_AUX_BYTES && bytes * nr_cpus > GENEROUS_TOTAL_AUX_BYTES)
		bytes /= 2;
	return bytes;
}

/* Halves the larger. Of equals the ring goes first, since it can wake the recorder as it fills. */
static bool shrink(struct buffer_sizes *sizes, const struct buffer_sizes *smallest)
{
	bool ring_can = sizes->ring_pages > smallest->ring_pages;
	bool aux_can = sizes->aux_pages > smallest->aux_pages;
	if (aux_can && (!ring_can || sizes->aux_pages > sizes->ring_pages))
		sizes->aux_pages /= 2;
	else if (ring_can)
		sizes->ring_pages /= 2;
	return ring_can || aux_can;
}

struct error *buffers__fit(const struct planner *planner, struct buffer_sizes *sizes)
{
	const struct buffer_sizes *chosen = &planner->options.buffers;
	const struct host *host = planner->host;
	size_t page_size = env__page_size(planner->env);
	/* Offline CPUs get buffers too. */
	size_t nr_cpus = planner->env->nr_cpus_available;
	size_t smallest_aux_bytes = MAX((size_t)SMALLEST_BYTES, SMALLEST_AUX_PAGES * page_size);
	struct buffer_sizes smallest = {
		.ring_pages = pages_or(chosen->ring_pages, SMALLEST_BYTES, page_size),
		.aux_pages = pages_or(chosen->aux_pages, smallest_aux_bytes, page_size),
	};
	*sizes = (struct buffer_sizes){
		.ring_pages = pages_or(chosen->ring_pages, RING_BYTES, page_size),
		.aux_pages = pages_or(chosen->aux_pages, best_aux_bytes(nr_cpus), page_size),
	};
	for (;;) {
		size_t pages = (sizes->ring_pages + sizes->aux_pages + CONTROL_PAGES) * nr_cpus;
		if (planner->privileges.locks_freely || host->can_lock(host->ctx, pages))
			return NULL;
		if (!shrink(sizes, &smallest))
			return refusal__of_mmap(EPERM, pages * page_size);
	}
}
