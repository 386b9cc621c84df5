/* The types that the code around an allocation takes its block for. */
#pragma once

#include "c2c/analysis/naming/namer.h"
#include "common/resolve/naming/region.h"

struct allocation_types {
	struct pointee_list pointees; /* of the block's first byte */
	struct pointee_list hints;    /* types that it may be for, unproven */
};

/* For a region that has an allocation site. Never NULL. */
const struct allocation_types *namer__find_allocation_types(struct namer *namer,
							    const struct region *region);
