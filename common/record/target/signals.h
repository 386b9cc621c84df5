/* The signals that reach the recorder: which end the recording, and which go on to the command. */
#pragma once

#include <signal.h>

#include "common/record/target/workload.h"

struct signals {
	int fd; /* readable while one is pending */
	sigset_t previous_mask;
	unsigned int nr_stops; /* requests to stop so far */
	bool got_interrupt;
	bool late_interrupt; /* SIGINT came when the command was no longer there to answer it */
};

/* Call after the command was forked, which must not inherit the mask. */
MUST_CHECK struct error *signals__init(struct signals *signals);
void signals__exit(struct signals *signals, struct workload *workload);

/* Whether it is one of those that end a recording. */
bool signals__is_stop(int number);

/* Acts on those that are pending. Never blocks. */
void signals__handle(struct signals *signals, struct workload *workload);
