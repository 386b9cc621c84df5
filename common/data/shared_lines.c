#include "common/data/shared_lines.h"

#include <sys/mman.h>

enum {
	RECENT_BITS = 15,
	/* A line that is handed over once has two such stores, and a contended one has many. */
	SHORTEST_STREAK = 4,
};

/*
 * Most blocks have a single store, and only the latest of those are remembered. A block with a
 * second one is remembered for good, since its rival's stores may lie in another CPU's file.
 */
struct recent_store {
	uint64_t block;
	int32_t tid;
};

union store_streak {
	struct {
		int32_t first_tid;
		uint16_t length;
		bool has_rival;
	};
	uint64_t word;
};

void shared_lines__exit(struct shared_lines *lines)
{
	hashmap__exit(&lines->blocks);
	vec__exit(&lines->mappings);
	hashmap__exit(&lines->streaks);
	free(lines->recent_stores);
}

void shared_lines__add(struct shared_lines *lines, uint64_t vaddr)
{
	hashmap__keep_sparse(&lines->blocks);
	hashmap__findnew(&lines->blocks, vaddr / SHARED_BLOCK_SIZE, 0);
}

/* NULL for what seems to be the block's first store. */
static union hash_value *find_streak(struct shared_lines *lines, uint64_t block, int32_t tid)
{
	union hash_value *known = hashmap__find(&lines->streaks, block, 0);
	if (known)
		return known;
	if (!lines->recent_stores)
		lines->recent_stores = xcalloc(1 << RECENT_BITS, sizeof(*lines->recent_stores));
	struct recent_store *recent = &lines->recent_stores[hash__bits(block, RECENT_BITS)];
	if (recent->block != block) {
		*recent = (struct recent_store){ block, tid };
		return NULL;
	}
	known = hashmap__findnew(&lines->streaks, block, 0);
	known->number = (union store_streak){ .first_tid = recent->tid, .length = 1 }.word;
	return known;
}

void shared_lines__add_store(struct shared_lines *lines, uint64_t vaddr, int32_t tid)
{
	union hash_value *known = find_streak(lines, vaddr / SHARED_BLOCK_SIZE, tid);
	if (!known)
		return;
	union store_streak streak = { .word = known->number };
	streak.length = MIN(streak.length + 1, SHORTEST_STREAK);
	streak.has_rival |= tid != streak.first_tid;
	known->number = streak.word;
	if (streak.has_rival && streak.length == SHORTEST_STREAK)
		shared_lines__add(lines, vaddr);
}

void shared_lines__add_mmap(struct shared_lines *lines, const struct mmap_record *mmap)
{
	if (mmap->flags & MAP_SHARED)
		vec__push(&lines->mappings,
			  (struct address_range){ mmap->start, mmap->start + mmap->size });
}

static int compare_starts(const void *a, const void *b)
{
	return COMPARE(((const struct address_range *)a)->start,
		       ((const struct address_range *)b)->start);
}

static void join_mappings(struct shared_lines *lines)
{
	vec__sort(&lines->mappings, compare_starts);
	size_t len = 0;
	vec__for_each(range, &lines->mappings) {
		struct address_range *joined = lines->mappings.items;
		if (len && range->start <= joined[len - 1].end)
			joined[len - 1].end = MAX(joined[len - 1].end, range->end);
		else
			joined[len++] = *range;
	}
	lines->mappings.len = len;
}

static bool is_any_mapped(const struct shared_lines *lines, const struct hashmap *blocks)
{
	hashmap__for_each(block, blocks)
		if (shared_lines__is_mapped(lines, block->key[0] * SHARED_BLOCK_SIZE))
			return true;
	return false;
}

/* A streak in a shared mapping needs no rival, which may use another address for the line. */
static bool needs_mappings(const struct shared_lines *lines)
{
	return lines->mappings.len &&
	       (is_any_mapped(lines, &lines->blocks) || is_any_mapped(lines, &lines->streaks));
}

void shared_lines__finish(struct shared_lines *lines)
{
	join_mappings(lines);
	if (!needs_mappings(lines))
		lines->mappings.len = 0;
	hashmap__exit(&lines->streaks);
}

static int compare_with_range(const void *key, const void *item)
{
	uint64_t vaddr = *(const uint64_t *)key;
	const struct address_range *range = item;
	return vaddr < range->start ? -1 : vaddr >= range->end;
}

bool shared_lines__is_mapped(const struct shared_lines *lines, uint64_t vaddr)
{
	return bsearch(&vaddr, lines->mappings.items, lines->mappings.len,
		       sizeof(*lines->mappings.items), compare_with_range);
}
