/* The records in one section of a file, read through a small buffer and inflated on the way. */
#pragma once

#include "common/base/cursor.h"
#include "common/data/chunks.h"

enum {
	/* How many times its size compressed data may inflate to, after its first megabyte. */
	STREAM_MAX_EXPANSION = 4096,
	STREAM_PREFETCH_DISTANCE = 2048,
};

/* Valid until the next call on its stream. */
struct raw_record {
	const uint8_t *bytes;
	uint32_t type;
	uint32_t size;
};

static inline bool raw_record__has_payload(const struct raw_record *record)
{
	return record->type == TYPE_AUXTRACE || record->type == TYPE_TRACING_DATA;
}

struct stream {
	struct window left; /* of the file's chunk or of the inflated bytes */
	bool swap;
	/* The data that follows the last record in the file, if that is of a type that has any. */
	struct section payload;
	/* Why it ended early, or NULL. The code is E2BIG if it passed a limit. */
	struct error *failure;

	const struct input_file *file;
	struct chunks *chunks;
	struct section unread; /* after the current chunk */
	uint64_t nr_to_skip;   /* of those bytes, as the rest of a payload */
	struct inflater *inflater;
	bool inflating;
};

/* The file must hold the section. All zeroes is a stream that stream__exit() accepts. */
void stream__init(struct stream *stream, const struct input_file *file, struct section section,
		  bool swap, bool read_ahead);

/* A stream of records that are in memory. It borrows `bytes`. */
struct stream stream__over(const struct buffer *bytes, bool swap);
void stream__exit(struct stream *stream);

/* Where `record`, the latest, starts in the file; or the compressed record that ends it. */
uint64_t stream__offset_of(const struct stream *stream, const struct raw_record *record);

bool stream__next_slowly(struct stream *stream, struct raw_record *record);

/* Reads the header at the stream's position, if that much has been buffered. */
static inline bool stream__peek(const struct stream *stream, struct raw_record *record)
{
	if (stream->left.end - stream->left.start < RECORD_HEADER_SIZE)
		return false;
	struct cursor header = cursor__over(stream->left.start, RECORD_HEADER_SIZE, stream->swap);
	record->bytes = stream->left.start;
	record->type = cursor__u32(&header);
	cursor__u16(&header); /* misc */
	record->size = cursor__u16(&header);
	return true;
}

/* Returns false at the end, or at the first place that holds no whole record. */
static inline bool stream__next(struct stream *stream, struct raw_record *record)
{
	if (stream__peek(stream, record) && record->type < TYPE_FIRST_OF_TOOL &&
	    record->size >= RECORD_HEADER_SIZE &&
	    record->size <= stream->left.end - stream->left.start) {
		stream->left.start += record->size;
		/* A header says where the next is, so cache misses would come one by one. */
		__builtin_prefetch(stream->left.start + STREAM_PREFETCH_DISTANCE);
		__builtin_prefetch(stream->left.start + STREAM_PREFETCH_DISTANCE + 64);
		return true;
	}
	return stream__next_slowly(stream, record);
}
