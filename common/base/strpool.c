#include "common/base/strpool.h"

#include "common/base/cleanup.h"
#include "common/base/text.h"

void strpool__exit(struct strpool *pool)
{
	arena__exit(&pool->arena);
	hashmap__exit(&pool->index);
}

const char *strpool__intern(struct strpool *pool, const char *text)
{
	uint64_t hash = hash__text(text);
	for (uint64_t collisions = 0;; collisions++) {
		union hash_value *slot = hashmap__findnew(&pool->index, hash, collisions);
		if (!slot->pointer)
			slot->pointer = arena__strdup(&pool->arena, text);
		if (text__equals(slot->pointer, text))
			return slot->pointer;
	}
}

const char *strpool__intern_name(struct strpool *pool, const char *name)
{
	if (!name)
		return NULL;
	AUTO_FREE char *safe = xstrdup(name);
	text__sanitize(safe);
	return strpool__intern(pool, safe);
}
