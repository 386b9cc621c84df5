/* The maps of one address space, now and in the past. */
#pragma once

#include "common/resolve/mapping.h"

enum {
	MAPS_RECENT_SLOTS = 16,
	MAPS_RECENT_SHIFT = 12,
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
