/* Many allocations that are freed together; all zeroes is an empty arena. */
#pragma once

#include <stddef.h>

#include "common/base/alloc.h"

struct arena {
	struct arena_chunk *chunks;
	char *next;
	size_t remaining;
};

void arena__exit(struct arena *arena);

/* Takes over what `other` holds, and leaves that empty. */
void arena__adopt(struct arena *arena, struct arena *other);

/* Zeroed, and aligned for any type. */
NEVER_NULL void *arena__alloc(struct arena *arena, size_t size);
NEVER_NULL void *arena__copy(struct arena *arena, const void *bytes, size_t size);
NEVER_NULL char *arena__strdup(struct arena *arena, const char *text);
NEVER_NULL char *arena__printf(struct arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);

#define arena__new(arena, type, count) ((type *)arena__alloc(arena, sizeof(type) * (count)))

/* Points the span `to` at a copy of the items of the vector `from`. */
#define arena__keep(arena, to, from) \
	((to)->len = (from)->len,    \
	 (to)->items = arena__copy(arena, (from)->items, (from)->len * sizeof(*(to)->items)))
