/* The instructions whose ticks lost their addresses. Contention there is missed, however heavy. */
#pragma once

#include "common/base/hashmap.h"

/* All zeroes is empty. */
struct blind_spots {
	struct hashmap ticks; /* by instruction and table */
};

/* `table` is the array that the instruction indexed, or 0 if even that is unknown. */
void blind_spots__add(struct blind_spots *spots, uint64_t ip, uint64_t table, uint32_t thread_id);
void blind_spots__exit(struct blind_spots *spots);

/* The most ticks of one instruction, less those in arrays that one thread has to itself. */
uint64_t blind_spots__largest(const struct blind_spots *spots);
