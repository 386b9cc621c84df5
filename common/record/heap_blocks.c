/*
 * A program may allocate millions of blocks a second, and is sampled a few thousand times. So
 * adding and removing take one hash lookup, and finding by an inner address takes a few hundred.
 *
 * Blocks are put in tiers by size, and keyed by the granule that they start in. A tier's granule is
 * smaller than its blocks, so two live blocks never share a key, and its largest block spans a
 * fixed number of granules, so a search looks back no further than that.
 */
#include "common/record/heap_blocks.h"

enum {
	/* No allocator starts two blocks within 8 bytes. */
	FIRST_GRANULE_SHIFT = 3,
	SPAN_SHIFT = 5,
	SPAN_GRANULES = 1 << SPAN_SHIFT,
};

static unsigned granule_shift(size_t tier)
{
	return FIRST_GRANULE_SHIFT + tier * SPAN_SHIFT;
}

void block_table__exit(struct block_table *table)
{
	for (size_t tier = 0; tier < BLOCK_TABLE_NR_TIERS; tier++)
		hashmap__exit(&table->tiers[tier]);
	vec__exit(&table->blocks);
	vec__exit(&table->unused);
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
	while (block->size > (uint64_t)SPAN_GRANULES << granule_shift(tier)) {
		if (++tier == BLOCK_TABLE_NR_TIERS)
			return false;
	}
	union hash_value *entry =
		hashmap__findnew(&table->tiers[tier], block->address >> granule_shift(tier), 0);
	bool displaces = entry->number;
	if (displaces)
		*displaced = table->blocks.items[entry->number - 1];
	else
		entry->number = take_unused(table) + 1;
	table->blocks.items[entry->number - 1] = *block;
	return displaces;
}

static const struct heap_block *block_in(const struct block_table *table, size_t tier,
					 uint64_t granule)
{
	const union hash_value *entry = hashmap__find(&table->tiers[tier], granule, 0);
	return entry ? &table->blocks.items[entry->number - 1] : NULL;
}

bool block_table__take(struct block_table *table, uint64_t address, uint64_t until,
		       struct heap_block *taken)
{
	for (size_t tier = 0; tier < BLOCK_TABLE_NR_TIERS; tier++) {
		uint64_t granule = address >> granule_shift(tier);
		const struct heap_block *block = block_in(table, tier, granule);
		if (!block || block->address != address || block->stamp > until)
			continue;
		*taken = *block;
		vec__push(&table->unused, (uint32_t)(block - table->blocks.items));
		hashmap__remove(&table->tiers[tier], granule, 0);
		return true;
	}
	return false;
}

const struct heap_block *block_table__find(const struct block_table *table, uint64_t address,
					   uint64_t until)
{
	const struct heap_block *newest = NULL;
	for (size_t tier = 0; tier < BLOCK_TABLE_NR_TIERS; tier++) {
		uint64_t granule = address >> granule_shift(tier);
		for (size_t back = 0; back <= SPAN_GRANULES && table->tiers[tier].len; back++) {
			const struct heap_block *block = block_in(table, tier, granule - back);
			if (!block || block->address > address || block->stamp > until)
				continue;
			if (heap_block__holds(block, address) &&
			    (!newest || block->stamp > newest->stamp))
				newest = block;
			break;
		}
	}
	return newest;
}
