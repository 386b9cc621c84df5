/*
 * A file is its header, the events' IDs and attrs, the records, and at the end the features. Since
 * a killed recorder never gets to the end, the event names and the environment also go first among
 * the records, just as they do in the pipe format.
 *
 * perf opens a file with tracepoints only if their formats are a feature, and the table of features
 * must follow the last record. So that one feature's body lies before the records, and each flush
 * writes a table that points to it.
 */
#include "common/data/writer.h"

#include <fcntl.h>
#include <zstd.h>

#include "common/data/attr.h"
#include "common/data/destination.h"
#include "common/data/features.h"
#include "common/event/codec.h"

enum {
	/* Even bytes that do not compress must fit one record. */
	COMPRESS_AT_ONCE = 60 * 1024,
	WRITE_AT_ONCE = 1024 * 1024,
	COMPRESSION_ZSTD = 1,
	/* perf inflates each record into a buffer of the size that the file names. */
	INFLATE_BUFFER_SIZE = 512 * 1024,
};

struct writer {
	const struct evlist *evlist;
	struct destination dest;
	struct file_header header; /* as of the last flush */
	struct section tracing_data;
	ZSTD_CCtx *zstd;
	int compression_level;
	struct buffer plain;   /* records that are yet to be compressed */
	struct buffer pending; /* bytes that are yet to be written, at `offset` */
	uint64_t offset;
	bool round_has_records;
	struct buffer build_ids;
	VEC(struct section) aux_records;
	struct error *failure;
};

static size_t begin_record(struct buffer *out, uint32_t type)
{
	buffer__put(out, &(struct perf_event_header){ .type = type }, RECORD_HEADER_SIZE);
	return out->len - RECORD_HEADER_SIZE;
}

/* Sets the record's size, or takes it back and fails if it is too long. */
static bool end_record(struct buffer *out, size_t start)
{
	if (out->len - start > RECORD_MAX_SIZE) {
		out->len = start;
		return false;
	}
	uint16_t size = out->len - start;
	memcpy(out->bytes + start + offsetof(struct perf_event_header, size), &size, sizeof(size));
	return true;
}

static void pad_from(struct buffer *out, size_t start)
{
	buffer__put_zeroes(out, -(out->len - start) % sizeof(uint64_t));
}

static void put_feature(const struct writer *writer, enum feature feature, struct buffer *out)
{
	if (feature == FEATURE_BUILD_ID) {
		buffer__put(out, writer->build_ids.bytes, writer->build_ids.len);
	} else if (feature == FEATURE_AUXTRACE && writer->aux_records.len) {
		buffer__put_u64(out, writer->aux_records.len);
		buffer__put(out, writer->aux_records.items,
			    writer->aux_records.len * sizeof(struct section));
	} else if (feature == FEATURE_COMPRESSED && writer->zstd) {
		const uint32_t version = 0;
		const uint32_t ratio = 1;
		uint32_t fields[] = { version, COMPRESSION_ZSTD, writer->compression_level, ratio,
				      INFLATE_BUFFER_SIZE };
		buffer__put(out, fields, sizeof(fields));
	} else {
		feature__write(feature, writer->evlist, out);
	}
}

static void put_early_features(struct writer *writer)
{
	struct buffer *out = &writer->pending;
	for (enum feature feature = FEATURE_HOSTNAME; feature < NR_FEATURES; feature++) {
		if (feature == FEATURE_EVENT_DESC)
			continue;
		size_t start = begin_record(out, TYPE_FEATURE);
		buffer__put_u64(out, feature);
		size_t body = out->len;
		put_feature(writer, feature, out);
		pad_from(out, start);
		if (out->len == body)
			out->len = start;
		else
			end_record(out, start);
	}
}

static void put_early_names(struct writer *writer)
{
	struct buffer *out = &writer->pending;
	vec__for_each(item, &writer->evlist->events) {
		const struct event *event = *item;
		if (!event->ids.len)
			continue;
		size_t start = begin_record(out, TYPE_EVENT_UPDATE);
		buffer__put_u64(out, EVENT_UPDATE_NAME);
		buffer__put_u64(out, event->ids.items[0]);
		buffer__put(out, event->name, strlen(event->name) + 1);
		pad_from(out, start);
		end_record(out, start);
	}
}

static void put_tracing_record(struct writer *writer)
{
	AUTO_BUFFER blob = { 0 };
	put_feature(writer, FEATURE_TRACING_DATA, &blob);
	if (!blob.len)
		return;
	pad_from(&blob, 0);
	size_t start = begin_record(&writer->pending, TYPE_TRACING_DATA);
	buffer__put_u32(&writer->pending, blob.len);
	pad_from(&writer->pending, start);
	end_record(&writer->pending, start);
	buffer__put(&writer->pending, blob.bytes, blob.len);
}

static struct error *put_pipe_header(struct writer *writer)
{
	struct buffer *out = &writer->pending;
	buffer__put_u64(out, FILE_MAGIC);
	buffer__put_u64(out, PIPE_HEADER_SIZE);
	uint32_t attr_size = attr__smallest_size(writer->evlist);
	vec__for_each(item, &writer->evlist->events) {
		const struct event *event = *item;
		size_t start = begin_record(out, TYPE_ATTR);
		attr__put(out, &event->attr, attr_size);
		buffer__put(out, event->ids.items, event->ids.len * sizeof(uint64_t));
		if (!end_record(out, start))
			return error__new("%s is open %zu times, too often for a pipe; "
					  "name a file with -o",
					  event->name, event->ids.len);
	}
	put_tracing_record(writer);
	return NULL;
}

static void put_file_header(struct writer *writer)
{
	struct buffer *out = &writer->pending;
	struct file_header *header = &writer->header;
	uint32_t attr_size = attr__smallest_size(writer->evlist);
	AUTO_BUFFER attrs = { 0 };
	buffer__put_zeroes(out, sizeof(*header));
	vec__for_each(event, &writer->evlist->events) {
		struct section ids = { out->len, (*event)->ids.len * sizeof(uint64_t) };
		buffer__put(out, (*event)->ids.items, ids.size);
		attr__put(&attrs, &(*event)->attr, attr_size);
		buffer__put(&attrs, &ids, sizeof(ids));
	}
	*header = (struct file_header){
		.magic = FILE_MAGIC,
		.size = sizeof(*header),
		.attr_entry_size = attr_size + sizeof(struct section),
		.attrs = { out->len, attrs.len },
	};
	buffer__put(out, attrs.bytes, attrs.len);

	writer->tracing_data.offset = out->len;
	put_feature(writer, FEATURE_TRACING_DATA, out);
	writer->tracing_data.size = out->len - writer->tracing_data.offset;
	pad_from(out, 0);
	header->data.offset = out->len;
	memcpy(out->bytes, header, sizeof(*header));
}

static struct error *write_header(struct writer *writer, uint64_t features)
{
	writer->header.features[0] = features;
	return destination__write(&writer->dest, 0, &writer->header, sizeof(writer->header));
}

static uint64_t data_end(const struct writer *writer)
{
	return writer->header.data.offset + writer->header.data.size;
}

/* Makes the file whole as far as the header's data size. */
static struct error *seal(struct writer *writer)
{
	if (!writer->tracing_data.size)
		return write_header(writer, 0);
	struct error *err = destination__write(&writer->dest, data_end(writer),
					       &writer->tracing_data, sizeof(writer->tracing_data));
	return err ? err : write_header(writer, FEATURE_BIT(FEATURE_TRACING_DATA));
}

/* Takes `err`, if there is one, as the end of the recording. Returns a copy of the first such. */
static struct error *check(struct writer *writer, struct error *err)
{
	if (err) {
		writer->failure = err;
		if (!writer->dest.is_stream && ftruncate(writer->dest.fd, data_end(writer)) == 0)
			error__free(seal(writer));
	}
	if (!writer->failure)
		return NULL;
	struct error *copy = error__new("%s", writer->failure->message);
	copy->code = writer->failure->code;
	return copy;
}

static struct error *write_pending(struct writer *writer)
{
	/* These bytes replace the table of features. */
	struct error *err = writer->header.features[0] ? write_header(writer, 0) : NULL;
	if (!err)
		err = destination__write(&writer->dest, writer->offset, writer->pending.bytes,
					 writer->pending.len);
	writer->offset += writer->pending.len;
	writer->pending.len = 0;
	return err;
}

/* All the compressed records of a file are one zstd stream, which is flushed but never ended. */
static void compress_plain(struct writer *writer)
{
	struct buffer *out = &writer->pending;
	for (size_t done = 0; done < writer->plain.len; done += COMPRESS_AT_ONCE) {
		size_t start = begin_record(out, TYPE_COMPRESSED);
		size_t room = RECORD_MAX_SIZE - RECORD_HEADER_SIZE;
		ZSTD_outBuffer to = { .dst = buffer__extend(out, room), .size = room };
		ZSTD_inBuffer from = { .src = writer->plain.bytes + done,
				       .size = MIN(writer->plain.len - done, COMPRESS_AT_ONCE) };
		/* With this much room, only a lack of memory leaves anything behind. */
		if (ZSTD_compressStream2(writer->zstd, &to, &from, ZSTD_e_flush) != 0)
			abort();
		out->len -= room - to.pos;
		end_record(out, start);
	}
	writer->plain.len = 0;
}

static struct error *flush(struct writer *writer)
{
	compress_plain(writer);
	end_record(&writer->pending, begin_record(&writer->pending, TYPE_FINISHED_ROUND));
	writer->round_has_records = false;
	struct error *err = write_pending(writer);
	if (err || writer->dest.is_stream)
		return err;
	uint64_t whole_size = writer->header.data.size;
	writer->header.data.size = writer->offset - writer->header.data.offset;
	err = seal(writer);
	if (err)
		writer->header.data.size = whole_size;
	return err;
}

static struct error *start(struct writer *writer)
{
	if (writer->compression_level) {
		writer->zstd = ZSTD_createCCtx();
		if (!writer->zstd)
			return error__new("out of memory for compression");
		ZSTD_CCtx_setParameter(writer->zstd, ZSTD_c_compressionLevel,
				       writer->compression_level);
	}
	if (writer->dest.is_stream) {
		struct error *err = put_pipe_header(writer);
		if (err)
			return err;
	} else {
		put_file_header(writer);
	}
	put_early_features(writer);
	put_early_names(writer);
	return flush(writer);
}

struct error *writer__open(const struct writer_options *options, const struct evlist *evlist,
			   struct writer **result)
{
	AUTO(writer) *writer = xcalloc(1, sizeof(*writer));
	writer->evlist = evlist;
	writer->compression_level = options->compression_level;
	struct error *err = destination__init(&writer->dest, options->path);
	if (err)
		return err;
	err = start(writer);
	if (err)
		writer__discard(writer);
	else
		*result = TAKE(writer);
	return err;
}

void writer__free(struct writer *writer)
{
	if (!writer)
		return;
	destination__exit(&writer->dest);
	ZSTD_freeCCtx(writer->zstd);
	buffer__exit(&writer->plain);
	buffer__exit(&writer->pending);
	buffer__exit(&writer->build_ids);
	vec__exit(&writer->aux_records);
	error__free(writer->failure);
	free(writer);
}

static struct error *after_record(struct writer *writer)
{
	writer->round_has_records = true;
	if (writer->plain.len >= WRITE_AT_ONCE)
		compress_plain(writer);
	return writer->pending.len >= WRITE_AT_ONCE ? check(writer, write_pending(writer)) : NULL;
}

static bool is_of_tool(const struct record *record)
{
	if (!record->bytes)
		return record->kind == RECORD_BUILD_ID;
	struct cursor header = cursor__over(record->bytes, record->size, false);
	return cursor__u32(&header) >= TYPE_FIRST_OF_TOOL;
}

struct error *writer__add(struct writer *writer, const struct record *record)
{
	if (writer->failure)
		return check(writer, NULL);
	/* Like perf, compress only the kernel's records. */
	struct buffer *out = &writer->plain;
	if (!writer->zstd || is_of_tool(record)) {
		compress_plain(writer);
		out = &writer->pending;
	}
	if (record->bytes) {
		buffer__put(out, record->bytes, record->size);
	} else if (record->event) {
		codec__encode(record, out);
	} else {
		struct record adopted = *record;
		adopted.event = writer->evlist->events.items[0];
		codec__encode(&adopted, out);
	}
	if (record->kind == RECORD_BUILD_ID)
		codec__encode(record, &writer->build_ids);
	return after_record(writer);
}

struct error *writer__add_aux(struct writer *writer, int32_t cpu, uint64_t offset,
			      const void *bytes, size_t size)
{
	if (writer->failure)
		return check(writer, NULL);
	compress_plain(writer);
	struct buffer *out = &writer->pending;
	const int32_t any_thread = -1;
	size_t start = begin_record(out, TYPE_AUXTRACE);
	buffer__put_u64(out, ROUND_UP(size, sizeof(uint64_t)));
	buffer__put_u64(out, offset);
	buffer__put_u64(out, 0);   /* a reference time, which SPE does not use */
	buffer__put_u32(out, cpu); /* as the number of the AUX area */
	buffer__put_u32(out, any_thread);
	buffer__put_u32(out, cpu);
	pad_from(out, start);
	end_record(out, start);
	vec__push(&writer->aux_records,
		  (struct section){ writer->offset + start, out->len - start });
	buffer__put(out, bytes, size);
	pad_from(out, start);
	return after_record(writer);
}

struct error *writer__flush(struct writer *writer)
{
	return check(writer, writer->round_has_records && !writer->failure ? flush(writer) : NULL);
}

static struct error *write_features(struct writer *writer)
{
	AUTO_BUFFER bodies = { 0 };
	AUTO_VEC(struct section) table = { 0 };
	uint64_t features = 0;
	for (enum feature feature = 0; feature < NR_FEATURES; feature++) {
		size_t start = bodies.len;
		put_feature(writer, feature, &bodies);
		if (bodies.len == start)
			continue;
		features |= FEATURE_BIT(feature);
		vec__push(&table, (struct section){ start, bodies.len - start });
	}
	vec__for_each(section, &table) {
		section->offset += writer->offset + table.len * sizeof(*section);
		buffer__put(&writer->pending, section, sizeof(*section));
	}
	buffer__put(&writer->pending, bodies.bytes, bodies.len);
	struct error *err = write_pending(writer);
	return err ? err : write_header(writer, features);
}

struct error *writer__finish(struct writer *writer)
{
	struct error *err = writer__flush(writer);
	if (err || writer->dest.is_stream)
		return err;
	return check(writer, write_features(writer));
}

void writer__discard(struct writer *writer)
{
	destination__discard(&writer->dest);
}

struct error *writer__keep(struct writer *writer)
{
	return destination__keep(&writer->dest);
}

const char *writer__path(const struct writer *writer)
{
	return writer->dest.path;
}

int writer__reopen(const struct writer *writer)
{
	return writer->dest.is_stream ? -1 : fcntl(writer->dest.fd, F_DUPFD_CLOEXEC, 0);
}

uint64_t writer__size(const struct writer *writer)
{
	return writer->failure && !writer->dest.is_stream ? data_end(writer) : writer->offset;
}
