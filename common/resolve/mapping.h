/* A map, with what only the machine needs to know about it. */
#pragma once

#include "common/resolve/binary/dsos.h"
#include "common/resolve/machine.h"
#include "common/resolve/spans.h"

enum bias_state {
	BIAS_UNTRIED,
	BIAS_KNOWN,
	BIAS_UNKNOWN,
};

struct mapping {
	struct map map;
	/* ELF address = vaddr + elf_bias. Worked out on first use, since that reads the binary. */
	uint64_t elf_bias;
	enum bias_state bias_state;
	bool after_binary; /* anonymous memory that may be the zero-filled end of `map.dso` */
	bool single_call;  /* known to stem from one mmap call, and not from merged neighbours */
	uint32_t references;
	uint64_t identity; /* of what is mapped: equal again when a range is announced again */
	uint64_t time_ns;
	struct load_range range;
	SPAN(struct span) replaced; /* what lay here before, by address */
};

static inline struct mapping *mapping__of(const struct map *map)
{
	return (struct mapping *)map;
}

static inline void mapping__hold(struct mapping *mapping)
{
	mapping->references++;
}

static inline void mapping__release(struct mapping *mapping)
{
	if (--mapping->references)
		return;
	free(mapping->replaced.items);
	free(mapping);
}
