#include "common/event/payload.h"

#include "common/event/payload_head.h"

/* Keeps the first `max` of `count` addresses, and returns how many that is. */
static inline uint8_t read_addresses(struct cursor *cur, uint8_t count, uint64_t *to, uint8_t max)
{
	for (size_t i = 0; i < count; i++) {
		uint64_t address = cursor__u64(cur);
		if (i < max)
			to[i] = address;
	}
	return MIN(count, max);
}

static bool has_table(const struct access_payload *payload)
{
	return !payload->size && payload->flags & ACCESS_INDEXED;
}

void access_payload__encode(const struct access_payload *payload, struct buffer *out)
{
	put_head(out, payload->flags, payload->base_register, payload->nr_callers);
	buffer__put_u16(out, payload->size);
	buffer__put_u16(out, payload->weight);
	buffer__put_u32(out, payload->displacement);
	buffer__put_u64(out, payload->ip);
	buffer__put(out, payload->callers, payload->nr_callers * sizeof(payload->callers[0]));
	if (has_table(payload))
		buffer__put_u64(out, payload->table);
	if (payload->goroutine)
		buffer__put_u64(out, payload->goroutine);
}

bool access_payload__decode(const struct sample *sample, struct access_payload *payload)
{
	struct cursor cur = open_payload(sample);
	payload->flags = cursor__u8(&cur);
	payload->base_register = cursor__u8(&cur);
	uint8_t count = cursor__u8(&cur);
	payload->size = cursor__u16(&cur);
	payload->weight = cursor__u16(&cur);
	payload->displacement = (int32_t)cursor__u32(&cur);
	payload->ip = cursor__u64(&cur);
	payload->nr_callers = read_addresses(&cur, count, payload->callers, PAYLOAD_MAX_CALLERS);
	payload->table = has_table(payload) ? cursor__u64(&cur) : 0;
	payload->goroutine = cur.remaining >= sizeof(uint64_t) ? cursor__u64(&cur) : 0;
	return !cur.overrun;
}

static void put_mask(struct buffer *out, byte_mask mask)
{
	buffer__put_u64(out, (uint64_t)mask);
	buffer__put_u64(out, (uint64_t)(mask >> 64));
}

static byte_mask read_mask(struct cursor *cur)
{
	uint64_t low = cursor__u64(cur);
	return (byte_mask)cursor__u64(cur) << 64 | low;
}

void probe_payload__encode(const struct probe_payload *payload, struct buffer *out)
{
	put_head(out, payload->nr_reads, payload->nr_changes, payload->nr_slow);
	buffer__put_u32(out, payload->window_ns);
	buffer__put_u32(out, payload->paused_ns);
	put_mask(out, payload->changed);
	put_mask(out, payload->needed);
	buffer__put(out, &payload->nr_rereads, 1);
	buffer__put(out, &payload->nr_own_changes, 1);
}

bool probe_payload__decode(const struct sample *sample, struct probe_payload *payload)
{
	struct cursor cur = open_payload(sample);
	payload->nr_reads = cursor__u8(&cur);
	payload->nr_changes = cursor__u8(&cur);
	payload->nr_slow = cursor__u8(&cur);
	payload->window_ns = cursor__u32(&cur);
	payload->paused_ns = cursor__u32(&cur);
	payload->changed = read_mask(&cur);
	payload->needed = read_mask(&cur);
	payload->nr_rereads = cursor__u8(&cur);
	payload->nr_own_changes = cursor__u8(&cur);
	return !cur.overrun && payload->nr_reads && payload->window_ns;
}

void info_payload__encode(const struct info_payload *payload, struct buffer *out)
{
	put_head(out, 0, 0, 0);
	buffer__put(out, payload->key, strlen(payload->key) + 1);
	buffer__put(out, payload->value, strnlen(payload->value, INFO_MAX_VALUE));
	buffer__put_zeroes(out, 1);
}

bool info_payload__decode(const struct sample *sample, struct info_payload *payload)
{
	struct cursor cur = open_body(sample);
	payload->key = cursor__string(&cur);
	payload->value = cursor__string(&cur);
	return !cur.overrun;
}

void block_payload__encode(const struct block_payload *payload, struct buffer *out)
{
	put_head(out, payload->call, payload->nr_frames, 0);
	buffer__put_u32(out, payload->alignment);
	buffer__put_u32(out, payload->layout);
	buffer__put_u64(out, payload->size);
	buffer__put_u64(out, payload->allocated_ns);
	buffer__put(out, payload->frames, payload->nr_frames * sizeof(payload->frames[0]));
}

bool block_payload__decode(const struct sample *sample, struct block_payload *payload)
{
	struct cursor cur = open_payload(sample);
	payload->call = cursor__u8(&cur);
	uint8_t count = cursor__u8(&cur);
	cursor__take(&cur, 1);
	payload->alignment = cursor__u32(&cur);
	payload->layout = cursor__u32(&cur);
	payload->size = cursor__u64(&cur);
	payload->allocated_ns = cursor__u64(&cur);
	payload->nr_frames = read_addresses(&cur, count, payload->frames, PAYLOAD_MAX_FRAMES);
	return !cur.overrun;
}

void time_payload__encode(const struct time_payload *payload, struct buffer *out)
{
	put_head(out, 0, 0, 0);
	buffer__put_u64(out, payload->start_ns);
	buffer__put_u64(out, payload->end_ns);
}

bool time_payload__decode(const struct sample *sample, struct time_payload *payload)
{
	struct cursor cur = open_body(sample);
	payload->start_ns = cursor__u64(&cur);
	payload->end_ns = cursor__u64(&cur);
	return !cur.overrun;
}

void node_payload__encode(const struct node_payload *payload, struct buffer *out)
{
	put_head(out, 0, 0, 0);
	buffer__put_u32(out, payload->node);
}

bool node_payload__decode(const struct sample *sample, struct node_payload *payload)
{
	struct cursor cur = open_body(sample);
	payload->node = (int32_t)cursor__u32(&cur);
	return !cur.overrun;
}

void area_payload__encode(const struct area_payload *payload, struct buffer *out)
{
	put_head(out, 0, 0, 0);
	buffer__put_u64(out, payload->thread_pointer);
	buffer__put_u64(out, payload->stack_start);
	buffer__put_u64(out, payload->stack_end);
}

bool area_payload__decode(const struct sample *sample, struct area_payload *payload)
{
	struct cursor cur = open_body(sample);
	payload->thread_pointer = cursor__u64(&cur);
	payload->stack_start = cursor__u64(&cur);
	payload->stack_end = cursor__u64(&cur);
	return !cur.overrun;
}

void frames_payload__encode(const struct frames_payload *payload, struct buffer *out)
{
	put_head(out, payload->nr_frames, 0, 0);
	for (size_t i = 0; i < payload->nr_frames; i++) {
		const struct stack_frame *frame = &payload->frames[i];
		buffer__put_u64(out, frame->ip);
		buffer__put_u64(out, frame->sp);
		buffer__put_u64(out, frame->cfa);
		buffer__put_u64(out, frame->frame_pointer);
	}
}

bool frames_payload__decode(const struct sample *sample, struct frames_payload *payload)
{
	struct cursor cur = open_payload(sample);
	uint8_t count = cursor__u8(&cur);
	cursor__take(&cur, 2);
	payload->nr_frames = MIN(count, PAYLOAD_MAX_FRAMES);
	for (size_t i = 0; i < payload->nr_frames; i++) {
		struct stack_frame *frame = &payload->frames[i];
		frame->ip = cursor__u64(&cur);
		frame->sp = cursor__u64(&cur);
		frame->cfa = cursor__u64(&cur);
		frame->frame_pointer = cursor__u64(&cur);
	}
	return !cur.overrun;
}
