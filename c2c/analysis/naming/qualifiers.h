/* What follows the stem of an identity, to set it apart from other objects with that stem. */
#pragma once

#include "c2c/analysis/naming/namer.h"
#include "common/resolve/naming/region.h"

struct qualifier {
	struct buffer text;
	bool needed;	 /* the stem alone could mean another object */
	bool by_address; /* the text holds only for this build */
	uint64_t basis;	 /* a hash of the counts behind the numbers in the text */
};

void qualifier__exit(struct qualifier *qualifier);

void qualifier__add_variable(struct qualifier *qualifier, struct namer *namer,
			     const struct region *region);
/* `type` is the name of what the block holds, or NULL. */
void qualifier__add_allocation(struct qualifier *qualifier, struct namer *namer,
			       const struct region *region, const char *type);
/* The function around `ip`, if it has no name. */
void qualifier__add_code(struct qualifier *qualifier, const struct place *place, uint64_t ip);
void qualifier__add_address(struct qualifier *qualifier, uint64_t address);
