/*
 * A program may allocate millions of blocks a second, and is sampled a few thousand times, so the
 * table is made for adding and removing.
 *
 * Blocks are put in tiers by size, and filed under the granule that they start in. A tier's granule
 * is smaller than its blocks, so two live blocks never share one, and its largest block spans a
 * fixed number of granules, so a search looks back no further than that. Neighbouring granules
 * share a leaf, which gives the table the locality that the allocator has.
 */
#include "common/record/heap/blocks.h"

#include "common/base/alloc.h"

enum {
	/* No allocator starts two blocks within 8 bytes. */
	FIRST_GRANULE_SHIFT = 3,
	SPAN_SHIFT = 5,
	SPAN_GRANULES = 1 << SPAN_SHIFT,
	LEAF_GRANULES = 256,
	MAX_SPARE_LEAVES = 256,
};

struct block_leaf {
	uint32_t nr_blocks;
	uint32_t blocks[LEAF_GRANULES]; /* an index plus one, or 0 */
};

static uint64_t granule_of(size_t tier, uint64_t address)
{
	return address >> (FIRST_GRANULE_SHIFT + tier * SPAN_SHIFT);
}

void block_table__exit(struct block_table *table)
{
	for (size_t tier = 0; tier < BLOCK_TABLE_NR_TIERS; tier++) {
		hashmap__for_each(entry, &table->tiers[tier])
			free(entry->value.pointer);
		hashmap__exit(&table->tiers[tier]);
	}
	vec__for_each(leaf, &table->spare_leaves)
		free(*leaf);
	vec__exit(&table->spare_leaves);
	vec__exit(&table->blocks);
	vec__exit(&table->unused);
}

static struct block_leaf *find_leaf(const struct block_table *table, size_t tier, uint64_t granule)
{
	const union hash_value *entry =
		hashmap__find(&table->tiers[tier], granule / LEAF_GRANULES, 0);
	return entry ? entry->pointer : NULL;
}

static struct block_leaf *findnew_leaf(struct block_table *table, size_t tier, uint64_t granule)
{
	union hash_value *entry = hashmap__findnew(&table->tiers[tier], granule / LEAF_GRANULES, 0);
	if (!entry->pointer && table->spare_leaves.len)
		entry->pointer = table->spare_leaves.items[--table->spare_leaves.len];
	if (!entry->pointer)
		entry->pointer = xcalloc(1, sizeof(struct block_leaf));
	return entry->pointer;
}

static void remove_leaf(struct block_table *table, size_t tier, uint64_t granule,
			struct block_leaf *leaf)
{
	hashmap__remove(&table->tiers[tier], granule / LEAF_GRANULES, 0);
	if (table->spare_leaves.len < MAX_SPARE_LEAVES)
		vec__push(&table->spare_leaves, leaf);
	else
		free(leaf);
}

static const struct heap_block *block_in(const struct block_table *table,
					 const struct block_leaf *leaf, uint64_t granule)
{
	uint32_t entry = leaf ? leaf->blocks[granule % LEAF_GRANULES] : 0;
	return entry ? &table->blocks.items[entry - 1] : NULL;
}

static uint32_t take_unused(struct block_table *table)
{
	if (table->unused.len)
		return table->unused.items[--table->unused.len];
	vec__reserve(&table->blocks, 1);
	return table->blocks.len++;
}

bool block_table__add(struct block_table *table, const struct heap_block *block,
		      struct heap_block *displaced)
{
	size_t tier = 0;
	while (granule_of(tier, block->size - 1) >= SPAN_GRANULES) {
		if (++tier == BLOCK_TABLE_NR_TIERS)
			return false;
	}
	uint64_t granule = granule_of(tier, block->address);
	struct block_leaf *leaf = findnew_leaf(table, tier, granule);
	uint32_t *entry = &leaf->blocks[granule % LEAF_GRANULES];
	bool displaces = *entry;
	if (displaces) {
		*displaced = table->blocks.items[*entry - 1];
	} else {
		*entry = take_unused(table) + 1;
		leaf->nr_blocks++;
	}
	table->blocks.items[*entry - 1] = *block;
	return displaces;
}

bool block_table__take(struct block_table *table, uint64_t address, uint64_t until,
		       struct heap_block *taken)
{
	for (size_t tier = 0; tier < BLOCK_TABLE_NR_TIERS; tier++) {
		uint64_t granule = granule_of(tier, address);
		struct block_leaf *leaf = find_leaf(table, tier, granule);
		const struct heap_block *block = block_in(table, leaf, granule);
		if (!block || block->address != address || block->stamp > until)
			continue;
		*taken = *block;
		vec__push(&table->unused, (uint32_t)(block - table->blocks.items));
		leaf->blocks[granule % LEAF_GRANULES] = 0;
		if (--leaf->nr_blocks == 0)
			remove_leaf(table, tier, granule, leaf);
		return true;
	}
	return false;
}

/* The tier's nearest block that starts at or before `address`, within the tier's span. */
static const struct heap_block *find_before(const struct block_table *table, size_t tier,
					    uint64_t address, uint64_t until)
{
	uint64_t granule = granule_of(tier, address);
	const struct block_leaf *leaf = NULL;
	for (size_t back = 0; back <= SPAN_GRANULES; back++, granule--) {
		if (back == 0 || granule % LEAF_GRANULES == LEAF_GRANULES - 1)
			leaf = find_leaf(table, tier, granule);
		const struct heap_block *block = block_in(table, leaf, granule);
		if (block && block->address <= address && block->stamp <= until)
			return block;
	}
	return NULL;
}

const struct heap_block *block_table__find(const struct block_table *table, uint64_t address,
					   uint64_t until)
{
	const struct heap_block *newest = NULL;
	for (size_t tier = 0; tier < BLOCK_TABLE_NR_TIERS; tier++) {
		const struct heap_block *block =
			table->tiers[tier].len ? find_before(table, tier, address, until) : NULL;
		if (block && heap_block__holds(block, address) &&
		    (!newest || block->stamp > newest->stamp))
			newest = block;
	}
	return newest;
}
