/* The maps of one address space, now and in the past. */
#pragma once

#include "common/resolve/mapping.h"

enum {
	MAPS_RECENT_SLOTS = 16,
	MAPS_RECENT_SHIFT = 12,
	MAPS_CACHE_BITS = 10,
	MAPS_CACHE_SHIFT = 20,
};

enum map_use {
	MAP_USE_CODE,
	MAP_USE_DATA,
	NR_MAP_USES,
};

/* All zeroes is an empty address space. */
struct maps {
	struct spans *spans;
	struct span (*recent)[MAPS_RECENT_SLOTS]; /* by use and page; NULL until the first lookup */
	bool seen_from_birth;
};

/* What the address spaces of a machine have in common. */
struct map_store {
	struct dsos *dsos;
	struct strpool names;
	struct hashmap generations; /* the latest known generation of each shared inode */
	bool keep_history;
	VEC(struct mapping *) history;
};

void map_store__exit(struct map_store *store);

void maps__exit(struct maps *maps);
void maps__add(struct maps *maps, struct map_store *store, const struct mmap_record *mmap,
	       uint64_t time_ns);

/* The map at `time_ns`; for a time before any was there, the first. */
struct mapping *maps__find_at(const struct maps *maps, uint64_t vaddr, uint64_t time_ns);

/*
 * What one of several threads remembers of its lookups in any address spaces, while none of them
 * changes. All zeroes is an empty cache.
 */
struct maps_cache {
	struct cached_span {
		const struct spans *spans; /* which processes share after a fork */
		struct span span;
	} slots[1 << MAPS_CACHE_BITS];
};

struct mapping *maps__find_for_slot(const struct maps *maps, uint64_t vaddr,
				    struct cached_span *slot);

static inline struct mapping *maps__find_cached(const struct maps *maps, uint64_t vaddr,
						struct maps_cache *cache)
{
	uint64_t key = (uintptr_t)maps->spans + (vaddr >> MAPS_CACHE_SHIFT);
	struct cached_span *slot = &cache->slots[hash__bits(key, MAPS_CACHE_BITS)];
	if (slot->spans == maps->spans &&
	    vaddr - slot->span.start < slot->span.end - slot->span.start)
		return slot->span.mapping;
	return maps__find_for_slot(maps, vaddr, slot);
}

struct mapping *maps__find_and_remember(struct maps *maps, uint64_t vaddr, enum map_use use);

static inline size_t maps__recent_slot(uint64_t vaddr)
{
	return (vaddr >> MAPS_RECENT_SHIFT) % MAPS_RECENT_SLOTS;
}

static inline struct mapping *maps__find(struct maps *maps, uint64_t vaddr, enum map_use use)
{
	if (maps->recent) {
		const struct span *span = &maps->recent[use][maps__recent_slot(vaddr)];
		if (vaddr - span->start < span->end - span->start)
			return span->mapping;
	}
	return maps__find_and_remember(maps, vaddr, use);
}
