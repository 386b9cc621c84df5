#include "common/event/runtime_payload.h"

#include "common/base/compiler.h"
#include "common/event/payload_head.h"

enum {
	/*
	 * What a payload may have reached before one more field, with room for the sample's head.
	 */
	MAX_BYTES = 60000,
	FRAME_IS_LIBRARY = 1 << 0,
	FRAME_IS_INLINED = 1 << 1,
	FRAME_IS_NEARBY = 1 << 2,
};

static void put_name(struct buffer *out, const char *name)
{
	buffer__put(out, name, strnlen(name, RUNTIME_MAX_NAME));
	buffer__put_zeroes(out, 1);
}

void layout_payload__encode(const struct layout_payload *payload, struct buffer *out)
{
	put_head(out, payload->flags, 0, 0);
	buffer__put_u32(out, payload->id);
	size_t count_at = out->len;
	uint16_t count = 0;
	buffer__put_u16(out, count);
	put_name(out, payload->name);
	put_name(out, payload->file);
	for (; count < payload->nr_fields && out->len - count_at < MAX_BYTES; count++) {
		const struct layout_field *field = &payload->fields[count];
		buffer__put_u32(out, field->offset);
		buffer__put(out, &field->size, 1);
		buffer__put(out, &field->flags, 1);
		put_name(out, field->name);
		put_name(out, field->type);
	}
	memcpy(out->bytes + count_at, &count, sizeof(count));
}

bool layout_payload__decode(const struct sample *sample, struct layout_payload *payload)
{
	struct cursor cur = open_payload(sample);
	payload->flags = cursor__u8(&cur);
	cursor__take(&cur, 2);
	payload->id = cursor__u32(&cur);
	uint16_t count = cursor__u16(&cur);
	payload->nr_fields = MIN(count, LAYOUT_MAX_FIELDS);
	payload->name = cursor__string(&cur);
	payload->file = cursor__string(&cur);
	for (size_t i = 0; i < payload->nr_fields; i++) {
		struct layout_field *field = &payload->fields[i];
		field->offset = cursor__u32(&cur);
		field->size = cursor__u8(&cur);
		field->flags = cursor__u8(&cur);
		field->name = cursor__string(&cur);
		field->type = cursor__string(&cur);
	}
	return !cur.overrun && payload->id;
}

void jit_payload__encode(const struct jit_payload *payload, struct buffer *out)
{
	put_head(out, payload->nr_frames, 0, 0);
	buffer__put_u32(out, payload->size);
	for (size_t i = 0; i < payload->nr_frames; i++) {
		const struct jit_frame *frame = &payload->frames[i];
		uint8_t flags = (frame->library ? FRAME_IS_LIBRARY : 0) |
				(frame->inlined ? FRAME_IS_INLINED : 0) |
				(frame->nearby ? FRAME_IS_NEARBY : 0);
		buffer__put_u32(out, frame->line);
		buffer__put(out, &flags, 1);
		put_name(out, frame->function);
		put_name(out, frame->file);
	}
}

bool jit_payload__decode(const struct sample *sample, struct jit_payload *payload)
{
	struct cursor cur = open_payload(sample);
	uint8_t count = cursor__u8(&cur);
	cursor__take(&cur, 2);
	payload->nr_frames = MIN(count, JIT_MAX_FRAMES);
	payload->size = cursor__u32(&cur);
	for (size_t i = 0; i < payload->nr_frames; i++) {
		struct jit_frame *frame = &payload->frames[i];
		frame->line = cursor__u32(&cur);
		uint8_t flags = cursor__u8(&cur);
		frame->library = flags & FRAME_IS_LIBRARY;
		frame->inlined = flags & FRAME_IS_INLINED;
		frame->nearby = flags & FRAME_IS_NEARBY;
		frame->function = cursor__string(&cur);
		frame->file = cursor__string(&cur);
	}
	return !cur.overrun;
}

void name_payload__encode(const struct name_payload *payload, struct buffer *out)
{
	put_head(out, 0, 0, 0);
	put_name(out, payload->name);
}

bool name_payload__decode(const struct sample *sample, struct name_payload *payload)
{
	struct cursor cur = open_body(sample);
	payload->name = cursor__string(&cur);
	return !cur.overrun && *payload->name;
}

void shape_payload__encode(const struct shape_payload *payload, struct buffer *out)
{
	put_head(out, payload->rank, 0, 0);
	buffer__put_u64(out, payload->element_size);
	for (size_t i = 0; i < payload->rank; i++) {
		buffer__put_u64(out, payload->dimensions[i].first);
		buffer__put_u64(out, payload->dimensions[i].count);
	}
}

bool shape_payload__decode(const struct sample *sample, struct shape_payload *payload)
{
	struct cursor cur = open_payload(sample);
	payload->rank = cursor__u8(&cur);
	cursor__take(&cur, 2);
	payload->element_size = cursor__u64(&cur);
	for (size_t i = 0; i < MIN(payload->rank, SHAPE_MAX_RANK); i++) {
		payload->dimensions[i].first = (int64_t)cursor__u64(&cur);
		payload->dimensions[i].count = cursor__u64(&cur);
	}
	return !cur.overrun && payload->rank && payload->rank <= SHAPE_MAX_RANK;
}
