/*
 * Variables and functions that share a name. They are looked up in the binaries and not in the
 * samples, so that the answer is the same whichever of them a run happens to use.
 */
#pragma once

#include "c2c/analysis/naming/namer.h"
#include "common/resolve/naming/region.h"

/* Where one of them stands among those of its binary. */
struct namesake_rank {
	size_t count;	  /* itself included; below 2, the rest is not set */
	const char *file; /* without its folder; "" for a variable that is not static */
	size_t number;	  /* from 1, among those of files with that name; 0 if there is no other */
};

/* For a region that has a symbol. */
struct namesake_rank namesakes__of_variable(struct namer *namer, const struct region *region);
bool namesakes__in_other_binaries(struct namer *namer, const struct region *region);

/* `function` is a DIE of `info`, which may be an inlined call. */
struct namesake_rank namesakes__of_function(struct namer *namer, struct debuginfo *info,
					    Dwarf_Die *function);
bool namesakes__has_function(struct namer *namer, struct dso *dso, Dwarf_Die *function);

/* For a variable on a stack, among those of the function that declares it. */
struct namesake_rank namesakes__of_local(const struct function *function,
					 struct variable *variable);
