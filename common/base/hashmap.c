#include "common/base/hashmap.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/alloc.h"

enum {
	FIRST_CAPACITY = 16,
	SPARSE_SLOTS_PER_ENTRY = 32,
	MAX_SPARSE_SLOTS = 1 << 15,
};

void hashmap__exit(struct hashmap *map)
{
	free(map->tags);
	free(map->entries);
	*map = (struct hashmap){ 0 };
}

void hashmap__grow(struct hashmap *map)
{
	struct hashmap grown = { .len = map->len,
				 .capacity = MAX(map->capacity * 2, FIRST_CAPACITY) };
	grown.tags = xcalloc(grown.capacity, sizeof(*grown.tags));
	grown.entries = xreallocarray(NULL, grown.capacity, sizeof(*grown.entries));
	for (size_t from = 0; from < map->capacity; from++) {
		if (!map->tags[from])
			continue;
		const struct hash_entry *entry = &map->entries[from];
		size_t to = hashmap__probe(&grown, entry->key[0], entry->key[1]);
		grown.tags[to] = map->tags[from];
		grown.entries[to] = *entry;
	}
	hashmap__exit(map);
	*map = grown;
}

void hashmap__keep_sparse(struct hashmap *map)
{
	while (map->capacity < MIN((map->len + 1) * SPARSE_SLOTS_PER_ENTRY, MAX_SPARSE_SLOTS))
		hashmap__grow(map);
}

bool hashmap__remove(struct hashmap *map, uint64_t key0, uint64_t key1)
{
	if (!hashmap__find(map, key0, key1))
		return false;

	/* Pull later entries back into the hole, so that no probe ends early. */
	size_t mask = map->capacity - 1;
	size_t hole = hashmap__probe(map, key0, key1);
	for (size_t slot = (hole + 1) & mask; map->tags[slot]; slot = (slot + 1) & mask) {
		const struct hash_entry *entry = &map->entries[slot];
		size_t home = hash__pair(entry->key[0], entry->key[1]) & mask;
		if (((slot - home) & mask) < ((slot - hole) & mask))
			continue;
		map->tags[hole] = map->tags[slot];
		map->entries[hole] = *entry;
		hole = slot;
	}
	map->tags[hole] = 0;
	map->len--;
	return true;
}

struct hash_entry *hashmap__next(const struct hashmap *map, const struct hash_entry *entry)
{
	for (size_t slot = entry ? entry - map->entries + 1 : 0; slot < map->capacity; slot++)
		if (map->tags[slot])
			return &map->entries[slot];
	return NULL;
}

uint64_t hash__bytes(const void *bytes, size_t size)
{
	const char *next = bytes;
	uint64_t hash = size;
	uint64_t word;
	for (; size >= sizeof(word); size -= sizeof(word), next += sizeof(word)) {
		memcpy(&word, next, sizeof(word));
		hash = hash__pair(hash, word);
	}
	word = 0;
	if (size)
		memcpy(&word, next, size);
	return hash__pair(hash, word);
}

uint64_t hash__text(const char *text)
{
	return hash__bytes(text, strlen(text));
}
