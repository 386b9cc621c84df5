/*
 * A section of a file, chunk by chunk. The kernel's copying costs as much as decoding the records
 * does, so for a large section a thread reads a few chunks ahead.
 */
#pragma once

#include "common/data/input.h"

struct chunks;

/* The file must hold the section. */
struct chunks *chunks__new(const struct input_file *file, struct section section, bool read_ahead);
void chunks__free(struct chunks *chunks);

struct window {
	const uint8_t *start;
	const uint8_t *end;
};

/*
 * Replaces `window`, which is what the caller has left of the previous chunk and no longer than a
 * record, by those bytes and the next chunk. There must be one. Leaves `window` alone on failure.
 */
MUST_CHECK struct error *chunks__next(struct chunks *chunks, struct window *window);
