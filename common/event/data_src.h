/* What a hardware sample's data source word says, with each sample in exactly one class. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum memory_op {
	MEMORY_OP_NONE,
	MEMORY_OP_LOAD,
	MEMORY_OP_STORE,
};

/* Whether the line came from another core's cache. */
enum transfer {
	TRANSFER_NONE,
	TRANSFER_LOCAL_HITM,
	TRANSFER_REMOTE_HITM,
	TRANSFER_LOCAL_PEER,
	TRANSFER_REMOTE_PEER,
	NR_TRANSFERS,
};

struct data_class {
	uint8_t op;	  /* enum memory_op */
	uint8_t transfer; /* enum transfer */
	bool locked;
};

struct data_class data_src__classify(uint64_t word);

#define DATA_SRC_PEER (UINT64_C(1) << 39)
#define DATA_SRC_SAME_NODE (UINT64_C(1) << 43)
/* The snoop bits that say HITM or peer. A word without them is no transfer. */
#define DATA_SRC_TRANSFER_BITS (UINT64_C(1) << 23 | DATA_SRC_PEER)

/* What a store says of its line where it has no snoop result, as on most CPUs. */
enum blind_store {
	BLIND_STORE_NONE,    /* it is no such store, or it hit in its own core's cache */
	BLIND_STORE_UNKNOWN, /* the hardware says nothing */
	BLIND_STORE_MISSED,  /* the line was not in its own core's cache */
};

enum blind_store data_src__blind_store(uint64_t word);

enum memory_level {
	LEVEL_UNKNOWN,
	LEVEL_L0,
	LEVEL_L1,
	LEVEL_FILL_BUFFER,
	LEVEL_L2,
	LEVEL_L2_BUFFER,
	LEVEL_L3,
	LEVEL_L4,
	LEVEL_ANY_CACHE,
	LEVEL_MEMORY_CACHE,
	LEVEL_RAM,
	LEVEL_PMEM,
	LEVEL_CXL,
	LEVEL_IO,
	LEVEL_UNCACHED,
	NR_LEVELS,
};

/* Where an access was served or, with `miss`, the last level known not to have served it. */
struct data_level {
	enum memory_level level;
	bool miss;
	bool remote; /* on another NUMA node */
};

struct data_level data_src__level(uint64_t word);

/* The word's fields, with the values of PERF_MEM_* in linux/perf_event.h. */
struct data_src {
	uint16_t level_flags;
	uint8_t level_number;
	uint8_t op;
	uint8_t snoop;
	uint8_t snoopx;
	uint8_t lock;
	uint8_t tlb;
	uint8_t blocked;
	uint8_t hops;
	bool remote;
};

struct data_src data_src__unpack(uint64_t word);
