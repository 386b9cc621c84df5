/*
 * An allocatable Fortran array keeps its bounds in a descriptor, and neither the block nor the
 * debug information has them. So when a line of such a program is contended, this looks for the
 * descriptor that leads there. Its fields must all agree, which no other data does by chance.
 */
#pragma once

#include "common/record/pipeline/context.h"

/* All zeroes knows no Fortran program. */
struct shapes {
	struct hashmap programs; /* by process ID */
};

void shapes__exit(struct shapes *shapes);
void shapes__update(struct shapes *shapes, const struct record *record);

/*
 * Sends the shape of the array around the sample's address, which is mapped, unless it has lately.
 */
void shapes__note_contention(struct shapes *shapes, struct record_context *context,
			     const struct sample *sample, const struct location *loc);
