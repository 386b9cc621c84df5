/*
 * Gives each running task of a target one set of events, while the target goes on forking.
 *
 * A task that is born after its creator's events were opened inherits them, and one that was born
 * before needs its own. One that is born meanwhile may have any part of them, and more would count
 * it twice. So processes are taken a generation at a time, parents first. One that gains a thread
 * or a child while it is being opened is closed again, which also takes back what was inherited.
 * If it never pauses, the newcomers of the last attempt keep what they have. Those that this leaves
 * unsampled show in the ledger.
 */
#pragma once

#include "common/record/options.h"

struct attach_ops {
	/* Fails with ESRCH if the thread has gone. */
	struct error *(*open_thread)(void *ctx, int32_t pid, int32_t tid);
	/* NULL if what was opened cannot be closed. */
	void (*close_processes)(void *ctx, const struct idset *pids);
	void *ctx;
};

/* All zeroes is none. */
struct attachment {
	struct idset processes; /* with some thread that was opened */
	size_t nr_threads;
	struct idset refused; /* descendants that may not be sampled */
};

void attachment__exit(struct attachment *attachment);

/* Fails if a task that the target names is missing or refused. */
MUST_CHECK struct error *attach__open(const struct target *target, const struct attach_ops *ops,
				      struct attachment *attachment);

/* Adds the descendants that have been born since. */
void attach__add_newborn(const struct target *target, struct attachment *attachment);

/* How many threads attach__open() would open now. */
size_t attach__count_threads(const struct target *target);
