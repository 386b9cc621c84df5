/* Which function of the program wanted a block, going by the call stack that allocated it. */
#pragma once

#include "common/resolve/naming/symbolizer.h"

/* A frame of a call stack, inlined or not. */
struct call_level {
	struct source_frame frame;
	uint64_t ip; /* within the call */
	uint64_t return_ip;
	struct place place;
	const struct function *function; /* around `ip`; NULL without debug information */
	struct debuginfo *info;		 /* NULL if there is no `die` */
	Dwarf_Die die;
};

struct allocation_site {
	struct source_frames frames;
	const struct source_frame *caller; /* that wanted the memory; NULL if there are no frames */
	const struct source_frame *wrapper; /* through which it got it, or NULL */
	const struct source_frame *user;    /* who called `caller`, if that is a constructor */
	bool by_library;		    /* a container or smart pointer made the call */
	SPAN(struct call_level) levels;	    /* from the allocator out to `caller` */
	/* The calls that tell its blocks from others: in wrappers, in `caller`, and further out. */
	SPAN(struct call_level) path;
	size_t nr_wrappers;
};

/* Never NULL, and the same for all blocks from one call stack. */
const struct allocation_site *symbolizer__find_allocation(struct symbolizer *symbolizer,
							  const struct process *process,
							  const struct block_payload *block);

/* What its function's result points to, also from inside a smart pointer; or NULL. */
const struct type *call_level__result_target(struct call_level *level, struct types *types);

/* Allocators that may be linked into the program, and so not be known as system code. */
bool function__is_allocator(const char *name);

static inline bool type__is_raw_memory(const struct type *type)
{
	return type->kind == TYPE_OPAQUE || type__is_byte(type);
}
