/* Which events a recording opens. Choosing them is apart from opening them for the target. */
#pragma once

#include <linux/perf_event.h>
#include <stdio.h>

#include "common/env/env.h"

struct sampling_options {
	const char *engine;	  /* NULL or "auto" takes the best one that works */
	VEC(const char *) events; /* from -e */
	uint32_t frequency_hz;	  /* 0 for the engine's default */
	uint64_t period;	  /* from -c, or 0 */
	int32_t load_latency;	  /* from -l, or -1 */
	bool loads;
	bool stores;
	bool user_only;
	bool kernel_only;
	bool call_chains;
	bool cpu_wide;	     /* the target is CPUs rather than tasks */
	bool attached;	     /* the target is tasks that are already running */
	bool needs_samples;  /* as they are taken, which rules out SPE */
	bool levels_suffice; /* hardware that shows no transfers between caches will do */
	bool tracepoints;    /* add the default ones where permitted */
};

struct planned_event {
	/* The recorder adds what depends on the target: inherit, disabled, clock and sideband. */
	struct perf_event_attr attr;
	char *name;
	char *filter;	   /* for a tracepoint, or NULL */
	struct idset cpus; /* empty for all */
	bool joins_group;  /* of the nearest event before it that does not */
	bool optional;	   /* the recording carries on if it cannot be opened */
	/* Disable it for good past this many samples a second on average; 0 for no bound. */
	uint32_t max_rate_hz;
	size_t aux_bytes; /* the size of its AUX area, or 0 */
};

struct plan {
	const char *engine; /* timer, pebs, ibs, spe or power */
	bool by_signal;	    /* the timer engine's ticks come from the preloaded library */
	bool undecoded;	    /* samples go to the file as packets, unseen by the recorder */
	char *reason;	    /* why this engine, as one line */
	VEC(struct planned_event) events;
};

void plan__exit(struct plan *plan);

/*
 * Probes the engines on this system, and fills a zeroed plan. The kernel has accepted its attrs,
 * except those of tracepoints, which take long to close. Call plan__exit() even after a failure.
 */
MUST_CHECK struct error *plan__choose(struct plan *plan, const struct sampling_options *options,
				      const struct env *env);

/* The same on a system that a test has made up; see engines/host.h. */
struct host;
MUST_CHECK struct error *plan__choose_on(struct plan *plan, const struct sampling_options *options,
					 const struct env *env, const struct host *host);

/* For `-e list`. */
void plan__list_events(FILE *out, const struct env *env);
