/* perf c2c's counters. A load or store is counted under one source at most. */
#pragma once

#include "common/event/data_src.h"

enum perf_counter {
	/* A load's transfer is its own counter. */
	COUNT_LOCAL_HITM = TRANSFER_LOCAL_HITM,
	COUNT_REMOTE_HITM = TRANSFER_REMOTE_HITM,
	COUNT_LOCAL_PEER = TRANSFER_LOCAL_PEER,
	COUNT_REMOTE_PEER = TRANSFER_REMOTE_PEER,
	COUNT_RECORDS,
	COUNT_LOCKED,
	COUNT_BLOCKED_BY_DATA,
	COUNT_BLOCKED_BY_ADDRESS,
	COUNT_UNMAPPED,
	COUNT_UNPARSED,
	COUNT_LOADS,
	COUNT_LOAD_NO_ADDRESS,
	COUNT_LOAD_UNCACHED,
	COUNT_LOAD_IO,
	COUNT_LOAD_MISS,
	COUNT_FILL_BUFFER,
	COUNT_L1,
	COUNT_L2,
	COUNT_LLC,
	COUNT_REMOTE_HIT,
	COUNT_LOCAL_DRAM,
	COUNT_REMOTE_DRAM,
	COUNT_DRAM_EXCLUSIVE,
	COUNT_DRAM_SHARED,
	COUNT_STORES,
	COUNT_STORE_NO_ADDRESS,
	COUNT_STORE_UNCACHED,
	COUNT_STORE_L1_HIT,
	COUNT_STORE_L1_MISS,
	COUNT_STORE_NO_LEVEL,
	COUNT_STORE_TRANSFERS,
	NR_PERF_COUNTERS,
};

#define COUNTER(name) (UINT64_C(1) << COUNT_##name)

/* The sums that perf shows. */
#define COUNTERS_HITM (COUNTER(LOCAL_HITM) | COUNTER(REMOTE_HITM))
#define COUNTERS_PEER (COUNTER(LOCAL_PEER) | COUNTER(REMOTE_PEER))
#define COUNTERS_LLC_HIT (COUNTER(LLC) | COUNTER(LOCAL_HITM))
#define COUNTERS_LLC_MISS \
	(COUNTER(LOCAL_DRAM) | COUNTER(REMOTE_DRAM) | COUNTER(REMOTE_HITM) | COUNTER(REMOTE_HIT))
#define COUNTERS_LOAD_LEVELS \
	(COUNTERS_LLC_MISS | COUNTERS_LLC_HIT | COUNTER(FILL_BUFFER) | COUNTER(L1) | COUNTER(L2))
#define COUNTERS_ALL_LEVELS                                                      \
	(COUNTERS_LOAD_LEVELS | COUNTER(STORE_L1_HIT) | COUNTER(STORE_L1_MISS) | \
	 COUNTER(STORE_NO_LEVEL))

struct perf_counters {
	uint64_t of[NR_PERF_COUNTERS];
};

/* The counters that one sample raises, as COUNTER() bits. */
uint64_t perf_counters__select(uint64_t data_src, bool has_address, bool mapped);

void perf_counters__add(struct perf_counters *counters, uint64_t selected, uint64_t samples);
uint64_t perf_counters__sum(const struct perf_counters *counters, uint64_t selected);
