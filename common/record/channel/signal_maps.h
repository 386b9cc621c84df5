/* Keeps up with the mappings of processes by reading /proc, where the kernel reports none. */
#pragma once

#include "common/base/hashmap.h"
#include "common/event/record.h"
#include "common/record/channel/member.h"

/* All zeroes is a valid start. */
struct signal_maps {
	struct hashmap by_image;
};

void signal_maps__exit(struct signal_maps *maps);

/*
 * Call before a tick or a fork of the thread `tid`. Sends the mappings that are new since the last
 * reading, unless that reading is later than `time_ns`, or too recent for what it cost.
 */
MUST_CHECK struct error *signal_maps__refresh(struct signal_maps *maps,
					      const struct image_facts *image, int32_t tid,
					      uint64_t time_ns, const struct record_sink *sink);

void signal_maps__forget(struct signal_maps *maps, uint64_t image_id);
