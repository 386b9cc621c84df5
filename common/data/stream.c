/*
 * The compressed records of a file hold one zstd stream between them. A record inside it may be
 * split between two of them, and plain records may come in between. So the stream has two buffers,
 * and turns from the file's to the inflated one for as long as that yields whole records.
 */
#include "common/data/stream.h"

#include <errno.h>
#include <inttypes.h>
#include <zstd.h>

enum {
	/* Small enough to stay in a core's cache between the kernel's copy and our reading. */
	CHUNK_SIZE = 128 * 1024,
	FREE_EXPANSION = 1024 * 1024,
};

struct inflater {
	ZSTD_DCtx *zstd;
	ZSTD_inBuffer input; /* within the stream's `stored` */
	uint64_t offset;     /* of the record that holds the input */
	struct buffer output;
	uint64_t total_in;
	uint64_t total_out;
	/* How much is left of the buffer that is not being read. */
	size_t parked;
};

void stream__init(struct stream *stream, const struct input_file *file, struct section section,
		  bool swap)
{
	*stream = (struct stream){ .file = file, .unread = section, .swap = swap };
	stream->next = stream->end = buffer__extend(&stream->stored, 0);
}

void stream__exit(struct stream *stream)
{
	if (stream->inflater) {
		ZSTD_freeDCtx(stream->inflater->zstd);
		buffer__exit(&stream->inflater->output);
		free(stream->inflater);
	}
	buffer__exit(&stream->stored);
	error__free(stream->failure);
	*stream = (struct stream){ 0 };
}

static uint64_t offset_of(const struct stream *stream, const uint8_t *position)
{
	if (stream->inflating)
		return stream->inflater->offset;
	return stream->unread.offset - (stream->end - position);
}

uint64_t stream__offset_of(const struct stream *stream, const struct raw_record *record)
{
	bool has_payload = record->type == TYPE_AUXTRACE || record->type == TYPE_TRACING_DATA;
	return has_payload ? stream->payload.offset - record->size
			   : offset_of(stream, record->bytes);
}

static bool fail(struct stream *stream, uint64_t offset, const char *fault)
{
	stream->failure = error__new("the record at offset 0x%" PRIx64 " %s", offset, fault);
	stream->next = stream->end;
	return false;
}

static void read_from(struct stream *stream, const struct buffer *buffer, size_t remaining)
{
	stream->end = buffer->bytes + buffer->len;
	stream->next = stream->end - remaining;
}

static void keep_only_unread(const struct stream *stream, struct buffer *buffer)
{
	buffer->len = stream->end - stream->next;
	memmove(buffer->bytes, stream->next, buffer->len);
}

static void switch_buffers(struct stream *stream)
{
	struct inflater *inflater = stream->inflater;
	size_t remaining = inflater->parked;
	inflater->parked = stream->end - stream->next;
	stream->inflating = !stream->inflating;
	read_from(stream, stream->inflating ? &inflater->output : &stream->stored, remaining);
}

static bool read_more(struct stream *stream)
{
	if (!stream->unread.size) {
		if (stream->next < stream->end)
			return fail(stream, offset_of(stream, stream->next), "is cut short");
		if (stream->inflater && stream->inflater->parked)
			return fail(stream, stream->inflater->offset, "lacks its continuation");
		return false;
	}
	struct section chunk = { stream->unread.offset, MIN(stream->unread.size, CHUNK_SIZE) };
	keep_only_unread(stream, &stream->stored);
	stream->failure = input_file__read(stream->file, chunk, &stream->stored);
	stream->unread.offset += chunk.size;
	stream->unread.size -= chunk.size;
	read_from(stream, &stream->stored, stream->stored.len);
	return !stream->failure;
}

static bool inflate_more(struct stream *stream)
{
	struct inflater *inflater = stream->inflater;
	keep_only_unread(stream, &inflater->output);
	ZSTD_outBuffer out = { .dst = buffer__extend(&inflater->output, CHUNK_SIZE),
			       .size = CHUNK_SIZE };
	size_t consumed_before = inflater->input.pos;
	size_t result = ZSTD_decompressStream(inflater->zstd, &out, &inflater->input);
	inflater->output.len -= out.size - out.pos;
	read_from(stream, &inflater->output, inflater->output.len);
	if (ZSTD_isError(result))
		return fail(stream, inflater->offset, "holds damaged compressed data");

	inflater->total_out += out.pos;
	if (inflater->total_out > FREE_EXPANSION + inflater->total_in * STREAM_MAX_EXPANSION) {
		AUTO_FREE char *fault =
			xasprintf("inflates past the limit of %d times", STREAM_MAX_EXPANSION);
		fail(stream, inflater->offset, fault);
		stream->failure->code = E2BIG;
		return false;
	}
	if (!out.pos && inflater->input.pos == consumed_before)
		switch_buffers(stream);
	return true;
}

static bool start_inflating(struct stream *stream, const struct raw_record *record)
{
	uint64_t offset = offset_of(stream, record->bytes);
	struct cursor cur = cursor__over(record->bytes, record->size, stream->swap);
	cursor__take(&cur, RECORD_HEADER_SIZE);
	uint64_t size = record->type == TYPE_COMPRESSED2 ? cursor__u64(&cur) : cur.remaining;
	const void *bytes = cursor__take(&cur, size);
	if (cur.overrun || stream->inflating)
		return fail(stream, offset, "holds damaged compressed data");
	if (!size)
		return true;

	if (!stream->inflater) {
		stream->inflater = xcalloc(1, sizeof(*stream->inflater));
		stream->inflater->zstd = ZSTD_createDCtx();
		buffer__extend(&stream->inflater->output, 0);
	}
	if (!stream->inflater->zstd)
		return fail(stream, offset, "cannot be inflated for lack of memory");
	stream->inflater->input = (ZSTD_inBuffer){ .src = bytes, .size = size };
	stream->inflater->offset = offset;
	stream->inflater->total_in += size;
	switch_buffers(stream);
	return true;
}

/* Two types of record are followed by data that their size leaves out. */
static bool skip_payload(struct stream *stream, const struct raw_record *record)
{
	uint64_t offset = offset_of(stream, record->bytes);
	struct cursor cur = cursor__over(record->bytes, record->size, stream->swap);
	cursor__take(&cur, RECORD_HEADER_SIZE);
	uint64_t size = record->type == TYPE_AUXTRACE ? cursor__u64(&cur) : cursor__u32(&cur);
	if (cur.overrun || stream->inflating)
		return fail(stream, offset, "is damaged");

	uint64_t buffered = MIN(size, (uint64_t)(stream->end - stream->next));
	uint64_t unread = MIN(size - buffered, stream->unread.size);
	stream->payload = (struct section){ offset + record->size, buffered + unread };
	stream->next += buffered;
	stream->unread.offset += unread;
	stream->unread.size -= unread;
	/* The part that is there is still of use, so the stream ends only at the next call. */
	if (stream->payload.size < size)
		fail(stream, offset, "is cut short");
	return true;
}

bool stream__next_slowly(struct stream *stream, struct raw_record *record)
{
	while (!stream->failure) {
		bool has_header = stream__peek(stream, record);
		if (has_header && record->size < RECORD_HEADER_SIZE)
			return fail(stream, offset_of(stream, stream->next), "has no valid size");
		if (!has_header || record->size > stream->end - stream->next) {
			if (!(stream->inflating ? inflate_more(stream) : read_more(stream)))
				return false;
			continue;
		}
		stream->next += record->size;
		if (record->type == TYPE_AUXTRACE || record->type == TYPE_TRACING_DATA)
			return skip_payload(stream, record);
		if (record->type != TYPE_COMPRESSED && record->type != TYPE_COMPRESSED2)
			return true;
		start_inflating(stream, record);
	}
	return false;
}
