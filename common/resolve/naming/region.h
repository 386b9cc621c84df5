/* One variable, block or mapping, with what the debug information says about it. */
#pragma once

#include "common/resolve/naming/allocation_site.h"
#include "common/resolve/objects.h"

struct region {
	struct data_object found; /* narrowed to the variable, on a stack */
	const struct process *process;
	uint64_t time_ns;
	uint64_t object_key; /* equal for the regions that count as one object */
	bool shared;	     /* offsets in it are those of the file behind it */
	bool scattered; /* the compiler has split the variable, so its fields may lie anywhere */
	const char *name;
	const char *function;	       /* in whose frame it is */
	struct variable *local;	       /* on a stack */
	const struct function *holder; /* that has `local` among its variables */
	const struct type *type;
	struct source_frame declared;
	uint64_t stated_align;			  /* by the declaration itself, or 0 */
	const struct allocation_site *allocation; /* or NULL */
};

/*
 * The region of `found`, the object at `vaddr`. `access` is the code that used that address, and
 * shows which compile units to read first. The result has no allocation site yet.
 */
struct region symbolizer__find_region(struct symbolizer *symbolizer, struct data_object found,
				      uint64_t vaddr, const struct call_chain *access);

/* Adds the allocation site of a tracked block or mapping. */
void region__find_allocation(struct region *region, struct symbolizer *symbolizer);
