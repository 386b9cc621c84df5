/* Accesses grouped by a list of keys, loads apart from stores. */
#pragma once

#include "mem/keys.h"

/* p50, p90 and p99 */
enum {
	NR_PERCENTILES = 3
};

struct group {
	struct mem_access first;
	uint64_t samples;
	uint64_t weight;
	VEC(uint32_t) latencies; /* those that were measured */
	const char *cells;	 /* the keys' texts one after the other, each with its NUL */
	size_t cells_size;
};

struct op_total {
	uint64_t samples;
	uint64_t weight;
};

/* All zeroes but `keys` is an empty one. */
struct breakdown {
	struct keys keys;
	VEC(struct group) groups;
	struct hashmap index;
	struct op_total totals[MEMORY_OP_STORE + 1];
	struct arena arena;
};

void breakdown__exit(struct breakdown *breakdown);

void breakdown__add(struct breakdown *breakdown, const struct profile *profile,
		    const struct mem_access *access);

/* Names the groups, merges those with equal names, and sorts them: loads first, heaviest first. */
void breakdown__finish(struct breakdown *breakdown, const struct profile *profile);

const char *group__cell(const struct group *group, size_t key);

/* By nearest rank. All 0 if no latency was measured. Reorders the latencies. */
void group__percentiles(struct group *group, uint32_t cycles[NR_PERCENTILES]);
