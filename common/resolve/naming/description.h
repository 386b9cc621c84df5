/* The words for a region, which are the same in every command. docs/names.md has the forms. */
#pragma once

#include "common/resolve/naming/region.h"

struct description {
	const struct region *region;
	const char *name; /* from region__name(), or of the variable that holds an array; or NULL */
	const char *type; /* of the region as a whole, or NULL */
	uint64_t vaddr;
	/* It stands for all that has the region's origin, and so has no one address or size. */
	bool is_summary;
};

/* The name of its variable or the path of its file, in `arena`; or NULL. */
const char *region__name(const struct region *region, struct arena *arena);

/* Appends text such as "link_stats (struct port_counters, net.c:27)". */
void description__put(const struct description *description, struct arena *arena,
		      struct buffer *out);
