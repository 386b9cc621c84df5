/* The live blocks of one allocator, found by any address in them; all zeroes is an empty table. */
#pragma once

#include "common/base/hashmap.h"
#include "common/base/vec.h"

struct heap_block {
	uint64_t address;
	uint64_t size;
	uint64_t stamp; /* of its allocation */
	uint32_t stack;
	int32_t tid;
	uint8_t call; /* enum allocator_call */
	uint8_t alignment_log2;
	bool adopted; /* from the shadow, so a fork's child does not report its end */
};

enum {
	BLOCK_TABLE_NR_TIERS = 9
};

struct block_table {
	struct hashmap tiers[BLOCK_TABLE_NR_TIERS]; /* of leaves */
	VEC(struct heap_block) blocks;
	VEC(uint32_t) unused;
	VEC(struct block_leaf *) spare_leaves;
};

void block_table__exit(struct block_table *table);

/*
 * Returns true, with the old block in `displaced`, if one that began at about the same address had
 * to make way. A block of an impossible size is ignored.
 */
bool block_table__add(struct block_table *table, const struct heap_block *block,
		      struct heap_block *displaced);

/* Takes out the block that starts at `address`, if it was allocated by the stamp `until`. */
bool block_table__take(struct block_table *table, uint64_t address, uint64_t until,
		       struct heap_block *taken);

/* The newest block that holds `address` and was allocated by `until`; valid until a change. */
const struct heap_block *block_table__find(const struct block_table *table, uint64_t address,
					   uint64_t until);

static inline size_t block_table__len(const struct block_table *table)
{
	return table->blocks.len - table->unused.len;
}

static inline bool heap_block__holds(const struct heap_block *block, uint64_t address)
{
	return address - block->address < block->size;
}
