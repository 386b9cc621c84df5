/*
 * From the sources (rings, watchpoints, the preloaded library, /proc) through time order and the
 * stages to the output, a round at a time; and the experiments that run between rounds.
 */
#pragma once

#include "common/data/order.h"
#include "common/record/experiments/serial.h"
#include "common/record/experiments/watch.h"
#include "common/record/kernel/sampler.h"
#include "common/record/pipeline/execs.h"

struct pipeline {
	/* Borrowed. One of the two may be NULL. */
	struct sampler *sampler;
	struct preload *preload;

	const struct evlist *kernel_events;
	struct codec *codec;
	struct order *order;
	struct stages stages;
	struct execs execs;
	struct watch *watch; /* or NULL */
	struct serial serial;
};

/* `pipeline` starts as all zeroes but for what it borrows. */
void pipeline__init(struct pipeline *pipeline, struct evlist *kernel_events, struct output *output,
		    bool watchpoints);
void pipeline__exit(struct pipeline *pipeline);

/* Describes, from /proc, a process that was running before the recording. */
MUST_CHECK struct error *pipeline__add_process(struct pipeline *pipeline, int32_t pid);
MUST_CHECK struct error *pipeline__add_kernel(struct pipeline *pipeline);

/* Handles what has arrived. Sets `*deadline_ns` to when an experiment needs the next round. */
MUST_CHECK struct error *pipeline__run_round(struct pipeline *pipeline, uint64_t *deadline_ns);

/* Ends the experiments and handles all that is left. Call after the sampler has stopped. */
MUST_CHECK struct error *pipeline__finish(struct pipeline *pipeline);

/* Undoes at once whatever the experiments do to the target. */
void pipeline__end_experiments(struct pipeline *pipeline);
