/*
 * Catching a line as it moves. While a thread is paused, its line is read a few times. Whatever
 * changes was written by another CPU. A read that takes too long had to fetch the line from
 * another cache, which also gives away a write that changed nothing.
 *
 * The kernel does the reading, so a probe cannot crash, write or touch a device. It uses nothing
 * but system calls, and runs both in the recorder and in the signal sampler's handler.
 */
#pragma once

#include <sys/uio.h>

#include "common/event/payload.h"

enum {
	PROBE_READS = 8
};

struct line_probe {
	uint64_t (*now_ns)(void);
	uint32_t line_size; /* a power of two, up to PROBE_MAX_BYTES */
	bool reads_ahead;   /* the kernel's copy of a line may load the next one too */
	struct iovec sources[PROBE_READS];
	uint8_t copies[1 + PROBE_READS][PROBE_MAX_BYTES];
};

void line_probe__init(struct line_probe *probe, uint32_t line_size, uint64_t (*now_ns)(void));

static inline uint64_t line_probe__line_of(const struct line_probe *probe, uint64_t vaddr)
{
	return vaddr & ~((uint64_t)probe->line_size - 1);
}

struct probed_access {
	int32_t tid;
	uint32_t size;
	uint64_t vaddr;
	uint64_t tick_ns; /* when its thread was paused */
};

/*
 * Probes the line around the access, in the memory of its thread.
 * Fills in all of `result` but what infer__company() adds. If it returns false, errno says why.
 */
bool line_probe__run(struct line_probe *probe, struct probed_access access,
		     struct probe_payload *result);
