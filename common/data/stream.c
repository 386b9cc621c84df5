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
	INFLATE_AT_ONCE = 128 * 1024,
	FREE_EXPANSION = 1024 * 1024,
};

static const uint8_t nothing[1];

struct inflater {
	ZSTD_DCtx *zstd;
	ZSTD_inBuffer input; /* within the file's chunk */
	uint64_t offset;     /* of the record that holds the input */
	struct buffer output;
	uint64_t total_in;
	uint64_t total_out;
	struct window parked; /* what is left of the buffer that is not being read */
};

void stream__init(struct stream *stream, const struct input_file *file, struct section section,
		  bool swap, bool read_ahead)
{
	*stream = (struct stream){
		.left = { nothing, nothing },
		.swap = swap,
		.file = file,
		.chunks = chunks__new(file, section, read_ahead),
		.unread = section,
	};
}

struct stream stream__over(const struct buffer *bytes, bool swap)
{
	return (struct stream){ .left = { bytes->bytes, bytes->bytes + bytes->len }, .swap = swap };
}

void stream__exit(struct stream *stream)
{
	if (stream->inflater) {
		ZSTD_freeDCtx(stream->inflater->zstd);
		buffer__exit(&stream->inflater->output);
		free(stream->inflater);
	}
	chunks__free(stream->chunks);
	error__free(stream->failure);
	*stream = (struct stream){ 0 };
}

static uint64_t offset_of(const struct stream *stream, const uint8_t *position)
{
	if (stream->inflating)
		return stream->inflater->offset;
	return stream->unread.offset - (stream->left.end - position);
}

uint64_t stream__offset_of(const struct stream *stream, const struct raw_record *record)
{
	if (raw_record__has_payload(record))
		return stream->payload.offset - record->size;
	return offset_of(stream, record->bytes);
}

static bool fail(struct stream *stream, uint64_t offset, const char *fault)
{
	stream->failure = error__new("the record at offset 0x%" PRIx64 " %s", offset, fault);
	stream->left.start = stream->left.end;
	return false;
}

static size_t window__size(const struct window *window)
{
	return window->end - window->start;
}

static void skip_buffered(struct stream *stream)
{
	size_t size = MIN(stream->nr_to_skip, window__size(&stream->left));
	stream->left.start += size;
	stream->nr_to_skip -= size;
}

static void switch_buffers(struct stream *stream)
{
	struct window other = stream->inflater->parked;
	stream->inflater->parked = stream->left;
	stream->left = other;
	stream->inflating = !stream->inflating;
}

static bool read_more(struct stream *stream)
{
	size_t kept = window__size(&stream->left);
	if (!stream->unread.size) {
		if (kept)
			return fail(stream, offset_of(stream, stream->left.start), "is cut short");
		if (stream->inflater && window__size(&stream->inflater->parked))
			return fail(stream, stream->inflater->offset, "lacks its continuation");
		return false;
	}
	stream->failure = chunks__next(stream->chunks, &stream->left);
	size_t fresh = window__size(&stream->left) - kept;
	stream->unread.offset += fresh;
	stream->unread.size -= fresh;
	skip_buffered(stream);
	return !stream->failure;
}

static bool inflate_more(struct stream *stream)
{
	struct inflater *inflater = stream->inflater;
	inflater->output.len = window__size(&stream->left);
	if (inflater->output.len)
		memmove(inflater->output.bytes, stream->left.start, inflater->output.len);
	ZSTD_outBuffer out = { .dst = buffer__extend(&inflater->output, INFLATE_AT_ONCE),
			       .size = INFLATE_AT_ONCE };
	size_t consumed_before = inflater->input.pos;
	size_t result = ZSTD_decompressStream(inflater->zstd, &out, &inflater->input);
	inflater->output.len -= out.size - out.pos;
	stream->left.start = inflater->output.bytes;
	stream->left.end = stream->left.start + inflater->output.len;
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
		stream->inflater->parked = (struct window){ nothing, nothing };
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

	stream->nr_to_skip = MIN(size, window__size(&stream->left) + stream->unread.size);
	stream->payload = (struct section){ offset + record->size, stream->nr_to_skip };
	skip_buffered(stream);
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
			return fail(stream, offset_of(stream, stream->left.start),
				    "has no valid size");
		if (!has_header || record->size > stream->left.end - stream->left.start) {
			if (!(stream->inflating ? inflate_more(stream) : read_more(stream)))
				return false;
			continue;
		}
		stream->left.start += record->size;
		if (raw_record__has_payload(record))
			return skip_payload(stream, record);
		if (record->type != TYPE_COMPRESSED && record->type != TYPE_COMPRESSED2)
			return true;
		start_inflating(stream, record);
	}
	return false;
}
