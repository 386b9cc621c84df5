/*
 * Every payload starts with a version byte and is in its writer's byte order. A later version only
 * appends, so a decoder reads the fields that it knows and ignores the rest. Most heads are sized
 * so that, after the four bytes of the RAW length, no padding is needed.
 */
#pragma once

#include "common/base/buffer.h"
#include "common/base/cursor.h"
#include "common/event/sample.h"

enum {
	PAYLOAD_VERSION = 1
};

static inline void put_head(struct buffer *out, uint8_t first, uint8_t second, uint8_t third)
{
	const uint8_t head[] = { PAYLOAD_VERSION, first, second, third };
	buffer__put(out, head, sizeof(head));
}

/* A cursor past the version byte; it has overrun if there is no valid one. */
static inline struct cursor open_payload(const struct sample *sample)
{
	size_t size = sample__has(sample, SAMPLE_RAW) ? sample->raw_size : 0;
	struct cursor cur = cursor__over(sample->raw, size, sample->swapped);
	if (cursor__u8(&cur) < PAYLOAD_VERSION)
		cur.overrun = true;
	return cur;
}

/* The same for a payload whose head holds only the version. */
static inline struct cursor open_body(const struct sample *sample)
{
	struct cursor cur = open_payload(sample);
	cursor__take(&cur, 3);
	return cur;
}
