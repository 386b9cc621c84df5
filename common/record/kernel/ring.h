/* The memory that an event shares with the kernel, through which its records arrive. */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>

#include "common/base/buffer.h"
#include "common/base/error.h"

enum {
	/* Draining at a quarter full leaves the rest for the time that the recorder takes to run.
	 */
	RING_WAKEUP_FRACTION = 4
};

struct ring {
	struct perf_event_mmap_page *control; /* NULL until it is mapped */
	uint8_t *data;
	size_t size;		  /* of the data; a power of two */
	bool was_full;		  /* when it last held any records */
	struct buffer straddling; /* a record that runs over the end, made whole */
};

/* Takes one record, which is valid only during the call. */
typedef struct error *(*ring_reader)(void *ctx, const struct perf_event_header *header);

/* `pages` is a power of two. On failure errno says why. The ring does not own `fd`. */
bool ring__map(struct ring *ring, int fd, size_t pages);
void ring__unmap(struct ring *ring);

/* Reads the records that are there now, and gives their room back to the kernel. */
MUST_CHECK struct error *ring__drain(struct ring *ring, ring_reader read, void *ctx);

/*
 * Lets a second thread look at the records from `*position` on, which stay in the ring. Returns
 * false if the kernel may have overwritten what it showed, or it skipped some for that reason.
 */
bool ring__peek(const struct ring *ring, uint64_t *position,
		void (*show)(void *ctx, const struct perf_event_header *header), void *ctx);

/* Whether it is time to drain it. Any thread may ask. */
bool ring__is_filling(const struct ring *ring);
