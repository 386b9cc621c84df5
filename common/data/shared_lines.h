/*
 * The addresses that a survey of the file shows may be contended, in any process. Nine hardware
 * samples in ten lie elsewhere, and need only be counted. The set errs towards holding too much,
 * since it knows neither the CPU nor who mapped what when.
 */
#pragma once

#include "common/base/hashmap.h"
#include "common/base/vec.h"
#include "common/event/codec.h"
#include "common/event/data_src.h"
#include "common/event/quirks.h"

enum {
	/* No line is longer, so the set serves before the recording's line size is known. */
	SHARED_BLOCK_SIZE = 256,
};

struct address_range {
	uint64_t start;
	uint64_t end;
};

/* All zeroes is an empty set. */
struct shared_lines {
	struct hashmap blocks;
	/* Shared mappings, if a block lies in one: other addresses may then lead to its lines. */
	VEC(struct address_range) mappings;
	struct recent_store *recent_stores;
	struct hashmap streaks; /* by block, until the survey ends */
};

void shared_lines__exit(struct shared_lines *lines);

void shared_lines__add(struct shared_lines *lines, uint64_t vaddr);
void shared_lines__add_store(struct shared_lines *lines, uint64_t vaddr, int32_t tid);
void shared_lines__add_mmap(struct shared_lines *lines, const struct mmap_record *mmap);
void shared_lines__finish(struct shared_lines *lines);

/* The signs are a transfer, stores of several threads that may have missed, and a timer tick. */
static inline void shared_lines__add_sample(struct shared_lines *lines,
					    const struct record_peek *sample)
{
	const uint64_t moved = DATA_SRC_TRANSFER_BITS | PERF_MEM_S(LVL, REM_CCE2);
	const uint64_t l1_hit = PERF_MEM_S(LVL, L1) | PERF_MEM_S(LVL, HIT);
	if (sample->data_src & moved || sample->event->attr.type == PERF_TYPE_SOFTWARE)
		shared_lines__add(lines, sample->vaddr);
	else if ((sample->data_src & l1_hit) != l1_hit &&
		 (sample->data_src & PERF_MEM_S(OP, STORE) ||
		  event__may_mislabel_stores(sample->event)))
		shared_lines__add_store(lines, sample->vaddr, sample->tid);
}

bool shared_lines__is_mapped(const struct shared_lines *lines, uint64_t vaddr);

static inline bool shared_lines__contain(const struct shared_lines *lines, uint64_t vaddr)
{
	return hashmap__contains(&lines->blocks, vaddr / SHARED_BLOCK_SIZE, 0) ||
	       (lines->mappings.len && shared_lines__is_mapped(lines, vaddr));
}
