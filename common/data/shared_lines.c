#include "common/data/shared_lines.h"

#include <sys/mman.h>

enum {
	STREAK_BITS = 15,
	/* A line that is handed over once has two such stores, and a contended one has many. */
	SHORTEST_STREAK = 4,
};

/* A table of fixed size holds the latest blocks. Those that are stored to often stay in it. */
struct store_streak {
	uint64_t block;
	int32_t first_tid;
	uint16_t length;
	bool has_rival;
};

void shared_lines__exit(struct shared_lines *lines)
{
	hashmap__exit(&lines->blocks);
	vec__exit(&lines->mappings);
	free(lines->streaks);
}

void shared_lines__add(struct shared_lines *lines, uint64_t vaddr)
{
	hashmap__keep_sparse(&lines->blocks);
	hashmap__findnew(&lines->blocks, vaddr / SHARED_BLOCK_SIZE, 0);
}

void shared_lines__add_store(struct shared_lines *lines, uint64_t vaddr, int32_t tid)
{
	if (!lines->streaks)
		lines->streaks = xcalloc(1 << STREAK_BITS, sizeof(*lines->streaks));
	uint64_t block = vaddr / SHARED_BLOCK_SIZE;
	struct store_streak *streak = &lines->streaks[hash__bits(block, STREAK_BITS)];
	if (streak->block != block)
		*streak = (struct store_streak){ .block = block, .first_tid = tid };
	streak->length = MIN(streak->length + 1, SHORTEST_STREAK);
	streak->has_rival |= tid != streak->first_tid;
	if (streak->has_rival && streak->length == SHORTEST_STREAK)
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

void shared_lines__finish(struct shared_lines *lines)
{
	if (!lines->mappings.len)
		return;
	join_mappings(lines);
	hashmap__for_each(block, &lines->blocks)
		if (shared_lines__is_mapped(lines, block->key[0] * SHARED_BLOCK_SIZE))
			return;
	lines->mappings.len = 0;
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
