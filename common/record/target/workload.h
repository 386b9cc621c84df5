/* The launched command: forked early, held until its events are open, and then left alone. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "common/record/channel/preload.h"

/* As a shell gives them. Death by signal N is the base plus N. */
enum {
	STATUS_CANNOT_RUN = 126,
	STATUS_NOT_FOUND = 127,
	STATUS_SIGNAL_BASE = 128,
};

/* All zeroes is no command. */
struct workload {
	char **argv;
	pid_t pid;
	int gate_fd; /* while it is held */
	bool held;
	bool exited;
	int status;	  /* as a shell gives it */
	int fatal_signal; /* or 0 */
	uint64_t user_ns; /* once it has exited: its own, and that of the children it waited for */
};

/*
 * The child keeps the streams, limits and signal state that the process has at this call.
 * `preload` may be NULL. With `spare_stdout`, the child's standard output goes to standard error.
 */
MUST_CHECK struct error *workload__fork(struct workload *workload, char **argv,
					const struct preload *preload, bool spare_stdout);

/* Dismisses a command that is still held. One that runs is left running. */
void workload__exit(struct workload *workload);

/* Fails, with the status set, if the command is plainly not going to run. */
MUST_CHECK struct error *workload__check(struct workload *workload);

/* Lets the command exec. Fails, with the status set, if it could not. */
MUST_CHECK struct error *workload__release(struct workload *workload);

/* Collects the status if the command has just ended. Never blocks. */
bool workload__is_running(struct workload *workload);

void workload__signal(struct workload *workload, int signal);
