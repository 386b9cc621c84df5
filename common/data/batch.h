/*
 * A batch is a long run of a file's blocks that holds only samples. A worker on each CPU reads
 * slices of it and offers them to a shard of its own. What the shards leave is held in file order,
 * so the sink gets the same whatever the number of workers.
 */
#pragma once

#include "common/data/contents.h"
#include "common/data/order.h"

struct batch {
	const struct contents *contents;
	const struct source *source;
	size_t first; /* block */
	size_t end;
	uint64_t barrier_ns; /* samples from this time on are not offered */
};

/* The batch that starts at that block. It is empty if it would not be worth the threads. */
struct batch batch__find(const struct contents *contents, const struct source *source, size_t first,
			 uint64_t barrier_ns);

/* What one of the workers does before it joins in. */
struct side_job {
	struct error *(*run)(void *ctx);
	void *ctx;
};

/* Adds to `order` what no shard takes, once the side job is done. */
MUST_CHECK struct error *batch__read(const struct batch *batch, const struct read_options *options,
				     struct side_job side_job, struct order *order);
