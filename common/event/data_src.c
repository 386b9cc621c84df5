/*
 * The word names a level twice, in the old `lvl` flags and in `lvl_num`, and producers fill either
 * or both. A snoop result is believed whatever the level says, because several CPUs report a
 * modified line with a miss, or with no level flags at all.
 */
#include "common/event/data_src.h"

#include <linux/perf_event.h>

/* Where the fields lie. Spelled out, since older kernel headers lack the later ones. */
enum {
	LEVEL_NUMBER_SHIFT = 33,
	REMOTE_SHIFT = 37,
	SNOOPX_SHIFT = 38,
	BLOCKED_SHIFT = 40,
	HOPS_SHIFT = 43,
};

enum {
	SNOOPX_PEER = 2,
	HOPS_SAME_NODE = 1,
};

_Static_assert(DATA_SRC_TRANSFER_BITS == ((uint64_t)PERF_MEM_SNOOP_HITM << PERF_MEM_SNOOP_SHIFT |
					  (uint64_t)SNOOPX_PEER << SNOOPX_SHIFT),
	       "the header's copy of these bits");
_Static_assert(DATA_SRC_SAME_NODE == (uint64_t)HOPS_SAME_NODE << HOPS_SHIFT, "likewise");

static unsigned bits(uint64_t word, unsigned shift, unsigned width)
{
	return word >> shift & ((1U << width) - 1);
}

/* Inlined here, so that classifying a sample extracts only the fields that it needs. */
__attribute__((always_inline)) static inline struct data_src unpack(uint64_t word)
{
	return (struct data_src){
		.op = bits(word, PERF_MEM_OP_SHIFT, 5),
		.level_flags = bits(word, PERF_MEM_LVL_SHIFT, 14),
		.snoop = bits(word, PERF_MEM_SNOOP_SHIFT, 5),
		.lock = bits(word, PERF_MEM_LOCK_SHIFT, 2),
		.tlb = bits(word, PERF_MEM_TLB_SHIFT, 7),
		.level_number = bits(word, LEVEL_NUMBER_SHIFT, 4),
		.remote = bits(word, REMOTE_SHIFT, 1),
		.snoopx = bits(word, SNOOPX_SHIFT, 2),
		.blocked = bits(word, BLOCKED_SHIFT, 3),
		.hops = bits(word, HOPS_SHIFT, 3),
	};
}

struct data_src data_src__unpack(uint64_t word)
{
	return unpack(word);
}

static inline bool is_remote(const struct data_src *src)
{
	/* AMD and POWER call a neighbouring cache remote, and correct that by the hop count. */
	if (src->hops == HOPS_SAME_NODE)
		return false;
	return src->remote || src->level_flags & (PERF_MEM_LVL_REM_RAM1 | PERF_MEM_LVL_REM_RAM2 |
						  PERF_MEM_LVL_REM_CCE1 | PERF_MEM_LVL_REM_CCE2);
}

static inline enum transfer transfer_of(const struct data_src *src)
{
	if (src->snoop & PERF_MEM_SNOOP_HITM)
		return is_remote(src) ? TRANSFER_REMOTE_HITM : TRANSFER_LOCAL_HITM;
	if (src->snoopx & SNOOPX_PEER)
		return is_remote(src) ? TRANSFER_REMOTE_PEER : TRANSFER_LOCAL_PEER;
	return TRANSFER_NONE;
}

struct data_class data_src__classify(uint64_t word)
{
	struct data_src src = unpack(word);
	enum memory_op op = src.op & PERF_MEM_OP_LOAD	 ? MEMORY_OP_LOAD
			    : src.op & PERF_MEM_OP_STORE ? MEMORY_OP_STORE
							 : MEMORY_OP_NONE;
	return (struct data_class){ .op = op,
				    .transfer = op == MEMORY_OP_NONE ? TRANSFER_NONE
								     : transfer_of(&src),
				    .locked = src.lock & PERF_MEM_LOCK_LOCKED };
}

static enum memory_level level_by_flags(const struct data_src *src)
{
	static const struct {
		unsigned flags;
		enum memory_level level;
	} levels[] = {
		{ PERF_MEM_LVL_UNC, LEVEL_UNCACHED },
		{ PERF_MEM_LVL_IO, LEVEL_IO },
		{ PERF_MEM_LVL_LFB, LEVEL_FILL_BUFFER },
		{ PERF_MEM_LVL_L1, LEVEL_L1 },
		{ PERF_MEM_LVL_L2, LEVEL_L2 },
		{ PERF_MEM_LVL_L3 | PERF_MEM_LVL_REM_CCE1 | PERF_MEM_LVL_REM_CCE2, LEVEL_L3 },
		{ PERF_MEM_LVL_LOC_RAM | PERF_MEM_LVL_REM_RAM1 | PERF_MEM_LVL_REM_RAM2, LEVEL_RAM },
	};
	for (unsigned i = 0; i < sizeof(levels) / sizeof(*levels); i++)
		if (src->level_flags & levels[i].flags)
			return levels[i].level;
	return LEVEL_UNKNOWN;
}

static enum memory_level level_by_number(const struct data_src *src)
{
	static const enum memory_level levels[16] = {
		[1] = LEVEL_L1,	  [2] = LEVEL_L2,	  [3] = LEVEL_L3,
		[4] = LEVEL_L4,	  [5] = LEVEL_L2_BUFFER,  [6] = LEVEL_MEMORY_CACHE,
		[7] = LEVEL_L0,	  [8] = LEVEL_UNCACHED,	  [9] = LEVEL_CXL,
		[10] = LEVEL_IO,  [11] = LEVEL_ANY_CACHE, [12] = LEVEL_FILL_BUFFER,
		[13] = LEVEL_RAM, [14] = LEVEL_PMEM,
	};
	return levels[src->level_number];
}

struct data_level data_src__level(uint64_t word)
{
	struct data_src src = unpack(word);
	struct data_level level = { .level = level_by_number(&src), .remote = is_remote(&src) };
	if (level.level == LEVEL_UNKNOWN)
		level.level = level_by_flags(&src);
	/* Arm gives no level for the other socket, only that a peer answered. */
	if (level.level == LEVEL_UNKNOWN && transfer_of(&src) != TRANSFER_NONE)
		level.level = LEVEL_ANY_CACHE;
	level.miss =
		(src.level_flags & (PERF_MEM_LVL_HIT | PERF_MEM_LVL_MISS)) == PERF_MEM_LVL_MISS;
	return level;
}

enum blind_store data_src__blind_store(uint64_t word)
{
	struct data_src src = unpack(word);
	if (!(src.op & PERF_MEM_OP_STORE) || src.snoop & ~PERF_MEM_SNOOP_NA || src.snoopx)
		return BLIND_STORE_NONE;
	struct data_level level = data_src__level(word);
	if (level.level == LEVEL_UNKNOWN)
		return BLIND_STORE_UNKNOWN;
	bool is_own = level.level == LEVEL_L0 || level.level == LEVEL_L1 || level.level == LEVEL_L2;
	return is_own && !level.miss ? BLIND_STORE_NONE : BLIND_STORE_MISSED;
}
