#include "common/data/attr.h"

#define OFFSET(field) offsetof(struct perf_event_attr, field)

enum {
	FLAGS_OFFSET = OFFSET(read_format) + sizeof(uint64_t)
};

/* The width of the field that starts at `offset`, with a byte of flags counting as one. */
static size_t width_at(size_t offset)
{
	if (offset >= FLAGS_OFFSET && offset < OFFSET(wakeup_events))
		return sizeof(uint8_t);
	switch (ROUND_DOWN(offset, sizeof(uint64_t))) {
	case OFFSET(type):
	case OFFSET(wakeup_events):
	case OFFSET(sample_stack_user):
	case OFFSET(aux_sample_size):
		return sizeof(uint32_t);
	case OFFSET(aux_watermark):
		return offset == OFFSET(aux_watermark) ? sizeof(uint32_t) : sizeof(uint16_t);
	default:
		return sizeof(uint64_t);
	}
}

static uint8_t reverse_bits(uint8_t byte)
{
	uint8_t reversed = 0;
	for (int bit = 0; bit < 8; bit++)
		reversed = reversed << 1 | (byte >> bit & 1);
	return reversed;
}

static void swap_fields(struct perf_event_attr *attr)
{
	uint8_t *bytes = (uint8_t *)attr;
	for (size_t offset = 0; offset < sizeof(*attr); offset += width_at(offset)) {
		size_t width = width_at(offset);
		uint8_t field[sizeof(uint64_t)];
		memcpy(field, bytes + offset, width);
		for (size_t i = 0; i < width; i++)
			bytes[offset + i] = field[width - 1 - i];
	}
	/* The other byte order deals out bit-fields from the other end of each byte. */
	for (size_t i = FLAGS_OFFSET; i < OFFSET(wakeup_events); i++)
		bytes[i] = reverse_bits(bytes[i]);
	attr->precise_ip = attr->precise_ip >> 1 | (attr->precise_ip & 1) << 1;
}

bool attr__take(struct cursor *cur, struct perf_event_attr *attr)
{
	struct cursor ahead = *cur;
	cursor__take(&ahead, OFFSET(size));
	uint32_t size = cursor__u32(&ahead);
	const void *bytes = cursor__take(cur, size);
	if (!bytes || size < PERF_ATTR_SIZE_VER0)
		return false;
	memset(attr, 0, sizeof(*attr));
	memcpy(attr, bytes, MIN(size, sizeof(*attr)));
	if (cur->swap)
		swap_fields(attr);
	return true;
}

uint32_t attr__smallest_size(const struct evlist *evlist)
{
	uint32_t size = PERF_ATTR_SIZE_VER0;
	vec__for_each(event, &evlist->events) {
		const uint8_t *bytes = (const uint8_t *)&(*event)->attr;
		for (uint32_t i = size; i < sizeof(struct perf_event_attr); i++)
			if (bytes[i])
				size = ROUND_UP(i + 1, sizeof(uint64_t));
	}
	/* No kernel has had the size between these two. */
	return size > PERF_ATTR_SIZE_VER2 ? MAX(size, PERF_ATTR_SIZE_VER3) : size;
}

void attr__put(struct buffer *out, const struct perf_event_attr *attr, uint32_t size)
{
	struct perf_event_attr sized = *attr;
	sized.size = size;
	buffer__put(out, &sized, size);
}
