/*
 * How early the records of a stream can still be, for each block of them. With that, a pass knows
 * exactly what it must hold back, whatever rounds the recorder marked.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/base/compiler.h"
#include "common/base/vec.h"
#include "common/event/evlist.h"

enum {
	TIMELINE_BLOCK_RECORDS = 512
};

/* Each is UINT64_MAX if there is no such record. */
struct earliest {
	uint64_t record_ns;
	uint64_t sideband_ns;
};

/* All zeroes is an empty timeline. */
struct timeline {
	VEC(struct earliest) blocks; /* once finished, each covers the later blocks too */
	uint64_t nr_records;
	size_t first_timed_block;
	uint64_t latest_ns;
	bool unsorted;
};

/* Whether a record changes what later samples mean. */
static inline bool is_sideband(uint32_t type, const struct event *event)
{
	if (type == PERF_RECORD_SAMPLE)
		return event &&
		       (event->is_recorder_note || event->attr.type == PERF_TYPE_TRACEPOINT);
	return type == PERF_RECORD_MMAP || type == PERF_RECORD_MMAP2 || type == PERF_RECORD_COMM ||
	       type == PERF_RECORD_FORK || type == PERF_RECORD_EXIT;
}

/* A record without a time keeps its place in the file. */
static inline bool is_timed(uint64_t time_ns)
{
	return time_ns != 0 && time_ns != UINT64_MAX;
}

static inline void timeline__add(struct timeline *timeline, uint64_t time_ns, bool sideband)
{
	if (timeline->nr_records++ % TIMELINE_BLOCK_RECORDS == 0)
		vec__push(&timeline->blocks, (struct earliest){ UINT64_MAX, UINT64_MAX });
	if (!is_timed(time_ns))
		return;
	struct earliest *block = vec__last(&timeline->blocks);
	block->record_ns = MIN(block->record_ns, time_ns);
	if (sideband)
		block->sideband_ns = MIN(block->sideband_ns, time_ns);
	timeline->unsorted |= time_ns < timeline->latest_ns;
	timeline->latest_ns = MAX(timeline->latest_ns, time_ns);
}

void timeline__finish(struct timeline *timeline);
void timeline__exit(struct timeline *timeline);

/* The number of records in the blocks from `first` up to `end`. */
static inline uint64_t timeline__count(const struct timeline *timeline, size_t first, size_t end)
{
	return MIN((uint64_t)end * TIMELINE_BLOCK_RECORDS, timeline->nr_records) -
	       (uint64_t)first * TIMELINE_BLOCK_RECORDS;
}

/* For this block and all after it. */
struct earliest timeline__from(const struct timeline *timeline, size_t block);
