/* A line's accesses as the judges see them: which bytes one thread used at one moment. */
#pragma once

#include "c2c/analysis/access.h"

/* A bit for each byte of a line, or for each two bytes of a 256-byte line. */

enum {
	MASK_BITS = 128
};

struct touch {
	byte_mask read;
	byte_mask written;
	uint64_t time_ns;
	struct access *accesses;
	uint32_t thread_id;
	uint16_t nr_accesses;
	int16_t cpu;
	bool watched;
};

struct touches {
	struct touch *items;
	size_t len;
	size_t capacity;
};

/* Replaces the contents of `touches` with those of `line`, by time. */
void touches__load(struct touches *touches, const struct line *line, const struct scale *scale);

/* For qsort(). */
int touch__compare_times(const void *a, const void *b);

/* An access of unknown size has only its first byte. */
byte_mask access__bytes(const struct access *access, const struct scale *scale);

/* Whether the two could have pulled the line from one cache to another. */
static inline bool touch__rivals(const struct touch *a, const struct touch *b)
{
	bool same_cpu = a->cpu == b->cpu && a->cpu >= 0;
	return a->thread_id != b->thread_id && !same_cpu && (a->written || b->written);
}

/* The bytes that one writes and the other uses. */
static inline byte_mask touch__overlap(const struct touch *a, const struct touch *b)
{
	return (a->written & (b->written | b->read)) | (b->written & a->read);
}

/* Whether at least two threads use the line, and one writes it. */
bool line__is_shared(const struct line *line);
