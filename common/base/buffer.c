#include "common/base/buffer.h"

#include <stdarg.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/vec.h"

void buffer__exit(struct buffer *buffer)
{
	free(buffer->bytes);
	*buffer = (struct buffer){ 0 };
}

void *buffer__extend(struct buffer *buffer, size_t size)
{
	if (!buffer->bytes || buffer->len + size > buffer->capacity)
		buffer->bytes = vec__grow(buffer->bytes, &buffer->capacity, buffer->len + size, 1);
	buffer->len += size;
	return buffer->bytes + buffer->len - size;
}

void buffer__put(struct buffer *buffer, const void *bytes, size_t size)
{
	if (size)
		memcpy(buffer__extend(buffer, size), bytes, size);
}

void buffer__put_u16(struct buffer *buffer, uint16_t value)
{
	buffer__put(buffer, &value, sizeof(value));
}

void buffer__put_u32(struct buffer *buffer, uint32_t value)
{
	buffer__put(buffer, &value, sizeof(value));
}

void buffer__put_u64(struct buffer *buffer, uint64_t value)
{
	buffer__put(buffer, &value, sizeof(value));
}

void buffer__put_zeroes(struct buffer *buffer, size_t size)
{
	memset(buffer__extend(buffer, size), 0, size);
}

void buffer__printf(struct buffer *buffer, const char *format, ...)
{
	va_list args;
	va_start(args, format);
	AUTO_FREE char *text = xvasprintf(format, args);
	va_end(args);
	buffer__put(buffer, text, strlen(text));
}

const char *buffer__text(struct buffer *buffer)
{
	buffer__put_zeroes(buffer, 1);
	buffer->len--;
	return (const char *)buffer->bytes;
}
