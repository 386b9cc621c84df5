/* A process image that has joined the recording, with the recorder's mapping of its channel. */
#pragma once

#include "common/base/vec.h"
#include "common/record/preload/channel.h"

struct member {
	struct image_facts image; /* its `pid` is on the kernel's word */
	struct channel *channel;
	size_t nr_references;
	size_t nr_threads;
	uint64_t nr_lost_ticks; /* that have been counted */
	VEC(bool) holds_slot;
};

/* Takes over the mapping. */
struct member *member__new(struct image_facts image, struct channel *channel);
struct member *member__get(struct member *member);
void member__put(struct member *member);

/* No process can choose another's. */
static inline uint64_t image__id(const struct image_facts *image)
{
	return image->stamp << 24 | (uint32_t)image->pid % (1 << 24);
}

static inline struct image_facts image__parent(const struct image_facts *image)
{
	return (struct image_facts){ .stamp = image->parent_stamp, .pid = image->parent_pid };
}
