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

struct data_class data_src__classify(uint64_t data_src);
