/* The state behind recorder.h, shared by the files that set up, run and sum up a recording. */
#pragma once

#include "common/record/pipeline/ledger.h"
#include "common/record/pipeline/pipeline.h"
#include "common/record/recorder.h"
#include "common/record/target/attached.h"
#include "common/record/target/signals.h"

#define UNDECODED_REASON "SPE's samples are decoded only when the file is read"

struct recorder {
	const struct record_options *options;
	struct plan plan;
	struct evlist *kernel_events;
	struct preload *preload; /* or NULL */
	char *no_preload;	 /* why there is none */
	struct workload workload;
	struct sampler *sampler; /* NULL when the ticks come by signal */
	struct probers *probers; /* likewise */
	struct output output;
	struct pipeline pipeline;
	struct signals signals;
	struct attached attached;
	struct ledger *ledger; /* or NULL */

	uint64_t start_ns; /* of sampling; 0 until then */
	uint64_t stop_ns;
	bool bounded_stopped;
	bool timed_out;	    /* the duration ended the rounds */
	bool ended_command; /* the recorder did, on request */
};

/* The facts that open a recording. */
void recorder__write_preamble(struct recorder *recorder);

/* Once all is drained: notes and says what was lost or left out, and which flag avoids it. */
void recorder__sum_up(struct recorder *recorder);
