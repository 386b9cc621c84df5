/*
 * A temporary copy of a compressed source's records. Inflating costs several times what the rest of
 * a pass does, so the survey keeps what it has inflated. Without room for the copy, and for a small
 * source, each pass simply inflates again.
 */
#pragma once

#include "common/data/stream.h"

/* All zeroes is no copy. */
struct inflated_copy {
	size_t first_block; /* of the timeline, from which on it holds every record; or 0 */
	struct input_file file;
	struct buffer pending;
	uint64_t max_size;
};

void inflated_copy__start(struct inflated_copy *copy, size_t first_block, uint64_t stored_size);
void inflated_copy__add(struct inflated_copy *copy, const struct raw_record *record);
void inflated_copy__flush(struct inflated_copy *copy);
void inflated_copy__exit(struct inflated_copy *copy);
