/* What the stages of naming share from one finding to the next. */
#pragma once

#include "c2c/analysis/report.h"
#include "common/resolve/naming/symbolizer.h"

enum {
	MAX_LINE_SIZE = 256
};

struct namer {
	struct symbolizer *symbolizer;
	struct object_index *objects;
	uint32_t line_size;
	struct arena *arena; /* the report's */
	struct arena scratch;
	struct decoder *decoder;	 /* NULL for an architecture that has none */
	struct hashmap calls;		 /* by symbol and inlined function */
	struct hashmap namesakes;	 /* by binary and name */
	struct hashmap ranks;		 /* of functions among their namesakes, by DIE */
	struct hashmap locations;	 /* by site */
	struct hashmap pointees;	 /* by site */
	struct hashmap allocation_types; /* by allocation site */
	struct hashmap attributions;	 /* by a finding's objects */
};

struct pointee_list {
	const struct pointee *items;
	size_t len;
};

/* What a site's address points into. `budget` counts the sites that may still be worked out. */
struct pointee_list namer__find_pointees(struct namer *namer, const struct site *site,
					 size_t *budget);

/* A copy in the report's arena. */
struct ids namer__keep_ids(struct namer *namer, const struct idset *set);

/* The attribution behind a named finding, or NULL. */
const struct attribution *namer__find_attribution(struct namer *namer,
						  const struct finding *finding);

static inline struct call_chain site__chain(const struct site *site)
{
	return (struct call_chain){ .process = site->process,
				    .time_ns = site->time_ns,
				    .ip = site->ip,
				    .callers = site->callers.items,
				    .nr_callers = site->callers.len };
}
