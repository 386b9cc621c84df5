/*
 * A batch is a long run of a file's blocks that holds only samples. It is cut into a slice for each
 * CPU, and each slice is read on a thread of its own and offered to a shard. What the shards leave
 * is held in file order, so the sink gets the same whatever the number of slices.
 */
#pragma once

#include "common/data/contents.h"
#include "common/data/order.h"

struct batch {
	const struct source *source;
	size_t first; /* block */
	size_t end;
	uint64_t barrier_ns; /* samples from this time on are not offered */
};

/* The batch that starts at that block. It is empty if it would not be worth the threads. */
struct batch batch__find(const struct contents *contents, const struct source *source, size_t first,
			 uint64_t barrier_ns);

/* Adds to `order` what no shard takes. */
MUST_CHECK struct error *batch__read(const struct batch *batch, const struct contents *contents,
				     const struct read_options *options, struct order *order);
