/* The loads and stores of a recording, alike for every engine. */
#pragma once

#include "common/event/data_src.h"
#include "common/resolve/objects.h"
#include "common/resolve/page_nodes.h"
#include "common/session/input_options.h"
#include "common/session/session.h"

struct mem_access {
	const struct thread *thread;
	struct place code;
	struct place data;
	uint64_t ip;
	uint64_t vaddr;
	uint64_t paddr;
	uint64_t page_size;
	uint64_t time_ns;
	uint64_t data_src; /* 0 from the timer engine */
	/* Cycles of latency, but at least 1; from the timer engine, the CPU time charged to it. */
	uint64_t weight;
	uint32_t latency;
	uint16_t instruction_latency;
	uint16_t pipeline_cycles;
	int16_t cpu; /* -1 if unknown */
	int16_t memory_node;
	enum memory_op op;
	bool locked;
};

struct profile_filter {
	bool loads;
	bool stores;
	bool resolved_only; /* code that has a symbol */
	struct sample_filter samples;
};

struct profile {
	struct reader *reader;
	const struct env *env;
	struct machine *machine;
	struct object_index *objects;
	struct session *session;
	bool has_hardware_samples;
	bool timer;	/* so there are no levels and no latencies */
	bool has_notes; /* the recorder may have named heap blocks and stacks */
	struct page_nodes page_nodes;
	struct session_counts counts;
	uint64_t other_samples; /* that were neither load nor store */
	uint64_t cpu_time_ns;	/* of all ticks that pass the filter's CPUs */

	const struct profile_filter *filter;
	void (*consume)(void *ctx, const struct mem_access *access);
	void *ctx;
};

/* Fails for a recording without loads and stores. Borrows `input`. */
MUST_CHECK struct error *profile__init(struct profile *profile, const struct input_options *input);
void profile__exit(struct profile *profile);

/* Passes each access that `filter` lets through to `consume`. */
MUST_CHECK struct error *profile__read(struct profile *profile, const struct profile_filter *filter,
				       bool in_time_order,
				       void (*consume)(void *ctx, const struct mem_access *access),
				       void *ctx);
