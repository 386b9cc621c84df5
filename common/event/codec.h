/* Between the kernel's record layouts and `struct record`. No other module knows field order. */
#pragma once

#include "common/base/buffer.h"
#include "common/event/evlist.h"
#include "common/event/record.h"

struct codec;

/* `swap` says that the bytes are in the other order than this machine's. Borrows `evlist`. */
struct codec *codec__new(const struct evlist *evlist, bool swap);
void codec__free(struct codec *codec);
DEFINE_AUTO(codec)

/*
 * Decodes one whole record, header included. The result lasts until the next call. A sample whose
 * ID belongs to no event comes out as RECORD_OTHER.
 */
MUST_CHECK struct error *codec__decode(struct codec *codec, const void *bytes, size_t size,
				       struct record *record);

/* Enough of a record to order it and to choose it. What it lacks is 0 or NULL. */
struct record_peek {
	const struct event *event;
	uint64_t time_ns;
	uint64_t vaddr;
	uint64_t data_src;
	int32_t tid;
};

/* Takes a whole record. Much cheaper than decoding it. */
struct record_peek codec__peek(struct codec *codec, const void *bytes, size_t size);

/* Decodes a build ID record, or an entry of the feature section, which has no type. */
bool codec__decode_build_id(const void *bytes, size_t size, bool swap,
			    struct build_id_record *build_id);

/*
 * Appends `record` in the layout that its event's attr asks for, under the event's first ID.
 * Any kind but RECORD_OTHER can be encoded.
 */
void codec__encode(const struct record *record, struct buffer *out);
