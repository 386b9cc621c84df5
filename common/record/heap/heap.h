/* What one process image has allocated and mapped, at the moment that the reports have reached. */
#pragma once

#include "common/record/heap/blocks.h"
#include "common/record/preload/channel.h"

struct heap;

struct call_stack {
	uint8_t nr_frames;
	uint64_t frames[CHANNEL_MAX_FRAMES];
};

/* The end of a block that heap__mark() was called on. */
struct heap_release {
	int32_t pid;
	uint64_t address;
	uint64_t allocated_ns; /* as given to heap__mark() */
	uint64_t stamp;
};

/* What all the heaps of a recording share. */
struct heap_ledger {
	VEC(struct heap_release) releases;
	size_t nr_blocks;
	size_t max_blocks;
	bool overflowed; /* a block was left out, for being one too many */
};

struct heap *heap__new(struct heap_ledger *ledger, int32_t pid);
void heap__free(struct heap *heap);

/* Makes a new heap the child that `parent` forked at `stamp`. Either may then be freed first. */
void heap__inherit(struct heap *heap, struct heap *parent, uint64_t stamp);

void heap__apply(struct heap *heap, const struct heap_report *report, int32_t tid);

/* Adds a block that was found in the shadow, with the frames of its site. */
void heap__adopt(struct heap *heap, struct heap_block block, uint32_t site,
		 const uint64_t frames[SITE_FRAMES]);

/* The block, or else the mapping, that holds `address`, or NULL. Valid until the heap changes. */
const struct heap_block *heap__find(const struct heap *heap, uint64_t address, uint64_t stamp);

/* NULL if it is unknown. */
const struct call_stack *heap__stack_of(const struct heap *heap, const struct heap_block *block);

/* Asks to hear of the block's end. Returns false if that was asked before. */
bool heap__mark(struct heap *heap, const struct heap_block *block, uint64_t allocated_ns);

/* Ends a block or a mapping whose release may have gone unreported. */
void heap__discard(struct heap *heap, struct heap_block block, uint64_t stamp);
