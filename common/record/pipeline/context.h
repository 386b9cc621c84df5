/* What the stages of a recording share: the state of the target, and where their results go. */
#pragma once

#include "common/record/channel/preload.h"
#include "common/record/pipeline/binaries.h"
#include "common/record/pipeline/output.h"
#include "common/record/runtimes/runtimes.h"
#include "common/record/target/tasks.h"
#include "common/resolve/machine.h"

struct record_context {
	/* Held by the writer while it works. Probers read `machine`, `tasks` and `runtimes` under
	 * it. */
	pthread_mutex_t lock;
	uint32_t probe_size; /* how much of a line a probe reads */
	uint32_t nr_cpus;    /* by which budgets grow */
	enum arch arch;
	struct machine *machine;
	struct decoder *decoder; /* NULL on an architecture that has none */
	struct tasks tasks;
	struct runtimes *runtimes;
	struct binaries binaries;
	struct output *output;
	struct preload *preload; /* or NULL */
	bool ticks_by_signal;	 /* from that library, which also copies the red zone */
};

/* Borrows its arguments. `preload` may be NULL. */
void record_context__init(struct record_context *context, struct output *output,
			  struct preload *preload);
void record_context__exit(struct record_context *context);

/* What the heap tracker does inside the program must never become a finding. */
bool record_context__is_in_tracker(const struct record_context *context, const struct place *place);

/* Call before sending a sample that holds a code address, such as a caller's. */
static inline void record_context__note_code(struct record_context *context,
					     const struct process *process, uint64_t vaddr)
{
	struct place place =
		machine__find_place(context->machine, process, vaddr, context->output->now_ns);
	binaries__note_code(&context->binaries, context->output, &place, vaddr);
}
