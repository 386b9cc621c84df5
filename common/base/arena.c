#include "common/base/arena.h"

#include <stdalign.h>
#include <stdarg.h>
#include <string.h>

#include "common/base/cleanup.h"

enum {
	CHUNK_SIZE = 32 * 1024
};

struct arena_chunk {
	struct arena_chunk *previous;
	alignas(max_align_t) char bytes[];
};

void arena__exit(struct arena *arena)
{
	while (arena->chunks) {
		struct arena_chunk *chunk = arena->chunks;
		arena->chunks = chunk->previous;
		free(chunk);
	}
	*arena = (struct arena){ 0 };
}

void arena__adopt(struct arena *arena, struct arena *other)
{
	while (other->chunks) {
		struct arena_chunk *chunk = other->chunks;
		other->chunks = chunk->previous;
		chunk->previous = arena->chunks;
		arena->chunks = chunk;
	}
	*other = (struct arena){ 0 };
}

static char *add_chunk(struct arena *arena, size_t size)
{
	struct arena_chunk *chunk = xcalloc(1, sizeof(*chunk) + size);
	chunk->previous = arena->chunks;
	arena->chunks = chunk;
	return chunk->bytes;
}

void *arena__alloc(struct arena *arena, size_t size)
{
	size = ROUND_UP(MAX(size, 1), alignof(max_align_t));
	if (size > CHUNK_SIZE / 4)
		return add_chunk(arena, size);
	if (size > arena->remaining) {
		arena->next = add_chunk(arena, CHUNK_SIZE);
		arena->remaining = CHUNK_SIZE;
	}
	void *memory = arena->next;
	arena->next += size;
	arena->remaining -= size;
	return memory;
}

void *arena__copy(struct arena *arena, const void *bytes, size_t size)
{
	void *copy = arena__alloc(arena, size);
	return size ? memcpy(copy, bytes, size) : copy;
}

char *arena__strdup(struct arena *arena, const char *text)
{
	return arena__copy(arena, text, strlen(text) + 1);
}

char *arena__printf(struct arena *arena, const char *format, ...)
{
	va_list args;
	va_start(args, format);
	AUTO_FREE char *text = xvasprintf(format, args);
	va_end(args);
	return arena__strdup(arena, text);
}
