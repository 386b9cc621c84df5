#include "common/data/timeline.h"

void timeline__finish(struct timeline *timeline)
{
	for (size_t i = timeline->blocks.len; i-- > 0;) {
		struct earliest *block = &timeline->blocks.items[i];
		struct earliest later = timeline__from(timeline, i + 1);
		if (block->record_ns != UINT64_MAX)
			timeline->first_timed_block = i;
		block->record_ns = MIN(block->record_ns, later.record_ns);
		block->sideband_ns = MIN(block->sideband_ns, later.sideband_ns);
	}
}

void timeline__exit(struct timeline *timeline)
{
	vec__exit(&timeline->blocks);
}

struct earliest timeline__from(const struct timeline *timeline, size_t block)
{
	if (block < timeline->blocks.len)
		return timeline->blocks.items[block];
	return (struct earliest){ UINT64_MAX, UINT64_MAX };
}
