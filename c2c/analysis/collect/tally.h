/* What is counted over every sample of one engine, whether or not its line is kept. */
#pragma once

#include "c2c/analysis/report.h"

struct thread_tally {
	const struct thread *thread; /* NULL for an ID that had no sample */
	uint64_t samples;
};

struct node_pair {
	int16_t cpu;
	int16_t memory;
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

void tally__add_sample(struct tally *tally, const struct sample *sample,
		       const struct thread *thread);

/* Counts the sample too. */
void tally__add_hardware_sample(struct tally *tally, const struct sample *sample,
				const struct location *loc, struct node_pair nodes);

void tally__add_tick_access(struct tally *tally, bool writes, struct node_pair nodes);

/* Adds the threads, CPUs and times that `other` has seen, but none of its counts. */
void tally__widen(struct tally *tally, const struct tally *other);

/* For two tallies of hardware samples. */
void tally__merge(struct tally *tally, const struct tally *other);

/* Copies everything to the report. The threads that were counted must still exist. */
void tally__summarise(const struct tally *tally, struct arena *arena, struct report *report);
