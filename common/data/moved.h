/* The places at which hardware saw a line come from another core's cache, in any process. */
#pragma once

#include "common/base/hashmap.h"
#include "common/event/data_src.h"

enum {
	/* No line is longer, so the set serves before the recording's line size is known. */
	MOVED_BLOCK_SIZE = 256,
};

/* All zeroes is an empty set. */
struct moved {
	struct hashmap blocks;
};

static inline void moved__exit(struct moved *moved)
{
	hashmap__exit(&moved->blocks);
}

static inline void moved__note(struct moved *moved, uint64_t vaddr, uint64_t data_src)
{
	if (!(data_src & DATA_SRC_TRANSFER_BITS))
		return;
	hashmap__keep_sparse(&moved->blocks);
	hashmap__findnew(&moved->blocks, vaddr / MOVED_BLOCK_SIZE, 0);
}

static inline bool moved__is_near(const struct moved *moved, uint64_t vaddr)
{
	return hashmap__find(&moved->blocks, vaddr / MOVED_BLOCK_SIZE, 0);
}
