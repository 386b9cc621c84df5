/* Writes the objects of one runtime that samples hit: their layouts, and when they were there. */
#pragma once

#include "common/base/hashmap.h"
#include "common/record/pipeline/output.h"
#include "common/record/runtimes/finder.h"

struct written_block {
	struct heap_object object;
	uint64_t epoch; /* in which it was last found */
	uint64_t since_ns;
	uint64_t until_ns; /* of its latest sample */
};

struct runtime_objects {
	struct runtime *runtime;
	struct output *output;
	uint32_t *nr_layouts; /* of the whole recording */
	struct finder *finder;
	struct hashmap layouts;		  /* their IDs, by type and tag */
	VEC(struct written_block) blocks; /* that have not been ended, by address */
	bool has_epoch;
	struct epoch epoch;   /* of the latest sample */
	uint64_t earliest_ns; /* at which a new block may begin */
	uint64_t observed_ns; /* when the writer last read the epoch */
	uint64_t budget_end_ns;
	unsigned int lookups_left; /* for the samples before then */
};

/* Borrows its arguments. `time_ns` is that of the sample at which the runtime was opened. */
void runtime_objects__init(struct runtime_objects *objects, struct runtime *runtime,
			   struct output *output, uint32_t *nr_layouts, uint64_t time_ns);
void runtime_objects__exit(struct runtime_objects *objects);

/* Call for each access, in time order and before it is sent. */
void runtime_objects__note(struct runtime_objects *objects, const struct thread_state *thread_state,
			   uint64_t vaddr);
