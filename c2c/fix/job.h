/* Runs one of the user's commands out of sight, times it, and ends whatever it leaves running. */
#pragma once

#include <stdbool.h>

#include "common/base/buffer.h"
#include "common/base/paths.h"

struct job {
	struct paths words;
	struct paths environment; /* changes to c2c's own, each as NAME=VALUE */
	char *folder;		  /* NULL for the current one */
	uint64_t limit_ns;	  /* after which it is killed; 0 for none */
};

struct job_result {
	int status; /* as a shell gives it */
	bool timed_out;
	uint64_t wall_ns;
	uint64_t cpu_ns;
	/* Of each stream only the last 16 MiB are kept. */
	struct buffer output;
	struct buffer errors;
};

void job__exit(struct job *job);
void job_result__exit(struct job_result *result);

/*
 * Fails if the command cannot be started, or if c2c is interrupted. It reads c2c's own input from
 * the start if that is a file, and otherwise gets none, since a pipe can be read only once.
 */
MUST_CHECK struct error *job__run(const struct job *job, struct job_result *result);

/* Whether something waits in such a pipe. */
bool job__would_lose_input(void);

/* Passes the part of its output that tells why it failed on to standard error, safe to show. */
void job_result__print_failure(struct job_result *result);

/* From now on SIGINT, SIGTERM and SIGHUP end the running job and are noted, so c2c can tidy up. */
void interruption__catch(void);
MUST_CHECK struct error *interruption__check(void);
/* Dies of the signal that was noted, if any. */
void interruption__deliver(void);
