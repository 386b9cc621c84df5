/* Tells one call in a function from the function's other calls of the same kind. */
#pragma once

#include "c2c/analysis/naming/namer.h"
#include "common/resolve/naming/region.h"

struct call_site {
	const char *callee; /* NULL for an allocator, or if it is unknown */
	size_t count;	    /* of such calls in the function; 0 if its code is not to be had */
	size_t number;	    /* from 1, in the order of the source */
	/* The return addresses of the other calls that could give a block of the same type. */
	SPAN(uint64_t) alternatives;
};

struct call_site call_site__find(struct namer *namer, const struct call_level *level);
