/* What is counted over every sample, whether or not its line is kept. */
#pragma once

#include "c2c/analysis/report.h"

struct thread_tally {
	const struct thread *thread; /* NULL for an ID that had no sample */
	uint64_t samples;
};

/* All zeroes is an empty tally. */
struct tally {
	struct totals totals;
	uint64_t first_ns;
	uint64_t last_ns;
	VEC(struct thread_tally) threads; /* by thread ID */
	VEC(bool) cpus;			  /* by number: whether it was seen */
	/* Accesses by data source, mapping and nodes: few kinds, so one lookup counts all. */
	struct hashmap kinds;
};

void tally__exit(struct tally *tally);

void tally__add_time(struct tally *tally, uint64_t time_ns);

/* Notes the thread, CPU and time of a sample that is not to be counted. */
void tally__add_thread(struct tally *tally, const struct sample *sample,
		       const struct thread *thread);

void tally__add_sample(struct tally *tally, const struct sample *sample,
		       const struct thread *thread);

void tally__add_access(struct tally *tally, const struct sample *sample, const struct location *loc,
		       int32_t cpu_node, int32_t memory_node);

/* Copies everything to the report. The threads that were counted must still exist. */
void tally__summarise(const struct tally *tally, struct arena *arena, struct report *report);
