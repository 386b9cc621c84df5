/* The records in one section of a file, read through a small buffer and inflated on the way. */
#pragma once

#include "common/base/cursor.h"
#include "common/data/input.h"

enum {
	/* How many times its size compressed data may inflate to, after its first megabyte. */
	STREAM_MAX_EXPANSION = 4096
};

/* Valid until the next call on its stream. */
struct raw_record {
	const uint8_t *bytes;
	uint32_t type;
	uint32_t size;
};

struct stream {
	/* What is left of `stored` or `inflated`, whichever is being read. */
	const uint8_t *next;
	const uint8_t *end;
	bool swap;
	/* The data that follows the last record in the file, if that is of a type that has any. */
	struct section payload;
	/* Why it ended early, or NULL. The code is E2BIG if it passed a limit. */
	struct error *failure;

	const struct input_file *file;
	struct section unread;
	struct buffer stored;
	struct inflater *inflater;
	bool inflating;
};

/* The file must hold the section. All zeroes is a stream that stream__exit() accepts. */
void stream__init(struct stream *stream, const struct input_file *file, struct section section,
		  bool swap);
void stream__exit(struct stream *stream);

/* Where `record`, the latest, starts in the file; or the compressed record that ends it. */
uint64_t stream__offset_of(const struct stream *stream, const struct raw_record *record);

bool stream__next_slowly(struct stream *stream, struct raw_record *record);

/* Reads the header at the stream's position, if that much has been buffered. */
static inline bool stream__peek(const struct stream *stream, struct raw_record *record)
{
	if (stream->end - stream->next < RECORD_HEADER_SIZE)
		return false;
	struct cursor header = cursor__over(stream->next, RECORD_HEADER_SIZE, stream->swap);
	record->bytes = stream->next;
	record->type = cursor__u32(&header);
	cursor__u16(&header); /* misc */
	record->size = cursor__u16(&header);
	return true;
}

/* Returns false at the end, or at the first place that holds no whole record. */
static inline bool stream__next(struct stream *stream, struct raw_record *record)
{
	if (stream__peek(stream, record) && record->type < TYPE_FIRST_OF_TOOL &&
	    record->size >= RECORD_HEADER_SIZE && record->size <= stream->end - stream->next) {
		stream->next += record->size;
		return true;
	}
	return stream__next_slowly(stream, record);
}
