/* The packets of Arm's Statistical Profiling Extension, gathered into one record per operation. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/base/cursor.h"

enum spe_field {
	SPE_PC = 1 << 0,
	SPE_VADDR = 1 << 1,
	SPE_PADDR = 1 << 2,
	SPE_LATENCY = 1 << 3,
	SPE_SOURCE = 1 << 4,
	SPE_CONTEXT = 1 << 5,
	SPE_TIMESTAMP = 1 << 6,
	SPE_ACCESS = 1 << 7, /* the operation is a load or a store */
};

/* Bits of `events`. */
enum spe_event {
	SPE_L1_ACCESS = 1 << 2,
	SPE_L1_MISS = 1 << 3,
	SPE_TLB_ACCESS = 1 << 4,
	SPE_TLB_MISS = 1 << 5,
	SPE_LLC_ACCESS = 1 << 8,
	SPE_LLC_MISS = 1 << 9,
	SPE_REMOTE = 1 << 10,
	SPE_L2_ACCESS = 1 << 19,
	SPE_L2_MISS = 1 << 20,
	SPE_MODIFIED = 1 << 21,
	SPE_RECENTLY_FETCHED = 1 << 22,
	SPE_SNOOPED = 1 << 23,
};

struct spe_record {
	uint32_t present; /* enum spe_field */
	bool in_kernel;
	bool is_store;
	bool is_atomic;	  /* or exclusive */
	uint16_t latency; /* from dispatch to completion, in cycles */
	uint32_t context;
	uint64_t pc;
	uint64_t vaddr;
	uint64_t paddr;
	uint64_t events;
	uint64_t source;
	uint64_t timestamp;
};

enum spe_result {
	SPE_RECORD,
	SPE_DAMAGED,	/* a record had an unknown packet, and was skipped to its end */
	SPE_NEEDS_MORE, /* the bytes end before the record does; only padding was taken */
};

/* Takes the next record from `cur`, whose first byte lay at `aux_offset` in the AUX area. */
enum spe_result spe_record__take(struct cursor *cur, uint64_t aux_offset,
				 struct spe_record *record);
