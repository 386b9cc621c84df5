/*
 * An open-addressing map from two words to one; all zeroes is an empty map. Pack or intern a wider
 * key. A pointer to a value lasts until the next insertion or removal.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

union hash_value {
	uint64_t number;
	void *pointer;
};

struct hash_entry {
	uint64_t key[2];
	union hash_value value;
};

struct hashmap {
	/* Per slot, 0 or some bits of the key's hash, so a miss seldom touches the entries. */
	uint8_t *tags;
	struct hash_entry *entries;
	size_t len;
	size_t capacity; /* a power of two */
};

/* Leaves an empty map that can be used again. */
void hashmap__exit(struct hashmap *map);

void hashmap__grow(struct hashmap *map);

/* For a map that every sample consults: while it is small, makes the first probe decisive. */
void hashmap__keep_sparse(struct hashmap *map);
bool hashmap__remove(struct hashmap *map, uint64_t key0, uint64_t key1);

/* The first entry after `entry` (NULL to start) in no particular order, or NULL. */
struct hash_entry *hashmap__next(const struct hashmap *map, const struct hash_entry *entry);

#define hashmap__for_each(entry, map)                                    \
	for (struct hash_entry *entry = hashmap__next(map, NULL); entry; \
	     entry = hashmap__next(map, entry))

uint64_t hash__bytes(const void *bytes, size_t size);
uint64_t hash__text(const char *text);

static inline uint64_t hash__pair(uint64_t key0, uint64_t key1)
{
	uint64_t mixed = (key0 ^ key1 * 0xc2b2ae3d27d4eb4fULL) * 0x9e3779b97f4a7c15ULL;
	mixed = (mixed ^ mixed >> 32) * 0xd6e8feb86659fd93ULL;
	return mixed ^ mixed >> 32;
}

/* The top `bits` bits of a multiplicative hash. */
static inline uint64_t hash__bits(uint64_t value, unsigned bits)
{
	return value * UINT64_C(0x9e3779b97f4a7c15) >> (64 - bits);
}

static inline uint8_t hashmap__tag(uint64_t hash)
{
	return hash >> 56 | 1;
}

/* The slot that holds the key, or the free slot where it belongs. */
static inline size_t hashmap__probe(const struct hashmap *map, uint64_t key0, uint64_t key1)
{
	uint64_t hash = hash__pair(key0, key1);
	size_t mask = map->capacity - 1;
	size_t slot = hash & mask;
	for (; map->tags[slot]; slot = (slot + 1) & mask) {
		const uint64_t *key = map->entries[slot].key;
		if (map->tags[slot] == hashmap__tag(hash) && key[0] == key0 && key[1] == key1)
			break;
	}
	return slot;
}

static inline union hash_value *hashmap__find(const struct hashmap *map, uint64_t key0,
					      uint64_t key1)
{
	if (!map->len)
		return NULL;
	size_t slot = hashmap__probe(map, key0, key1);
	return map->tags[slot] ? &map->entries[slot].value : NULL;
}

static inline bool hashmap__contains(const struct hashmap *map, uint64_t key0, uint64_t key1)
{
	return map->len && map->tags[hashmap__probe(map, key0, key1)];
}

/* Starts to fetch what a lookup of the key will need. */
static inline void hashmap__prefetch(const struct hashmap *map, uint64_t key0, uint64_t key1)
{
	if (!map->len)
		return;
	size_t slot = hash__pair(key0, key1) & (map->capacity - 1);
	__builtin_prefetch(&map->tags[slot]);
	__builtin_prefetch(&map->entries[slot]);
}

/* A new entry's value is zero. */
static inline union hash_value *hashmap__findnew(struct hashmap *map, uint64_t key0, uint64_t key1)
{
	if (!map->entries || map->len * 2 >= map->capacity)
		hashmap__grow(map);
	size_t slot = hashmap__probe(map, key0, key1);
	if (!map->tags[slot]) {
		map->tags[slot] = hashmap__tag(hash__pair(key0, key1));
		map->entries[slot] = (struct hash_entry){ .key = { key0, key1 } };
		map->len++;
	}
	return &map->entries[slot].value;
}
