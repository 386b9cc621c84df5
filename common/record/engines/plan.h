/* Which events a recording opens. Choosing them is apart from opening them for the target. */
#pragma once

#include <linux/perf_event.h>
#include <stdio.h>

#include "common/env/env.h"

/* For each CPU, in pages. Each is a power of two, or 0 for the default. */
struct buffer_sizes {
	size_t ring_pages;
	size_t aux_pages;
};

struct sampling_options {
	const char *engine;	     /* NULL or "auto" takes the best one that works */
	VEC(const char *) events;    /* from -e */
	uint32_t frequency_hz;	     /* 0 for the engine's default */
	uint64_t period;	     /* from -c, or 0 */
	int32_t load_latency;	     /* from -l, or -1 */
	struct buffer_sizes buffers; /* from -m */
	bool loads;
	bool stores;
	bool user_only;
	bool kernel_only;
	bool call_chains;
	uint32_t unwound_bytes; /* of each sample's stack, for its chain; 0 to follow frame pointers
				 */
	bool cpu_wide;		/* the target is CPUs rather than tasks */
	bool attached;		/* the target is tasks that are already running */
	size_t nr_threads;	/* how many of those there are */
	bool needs_samples;	/* as they are taken, which rules out SPE */
	bool levels_suffice;	/* hardware that shows no transfers between caches will do */
	bool steady_rate;	/* the timer keeps its default rate, however long the run */
	bool probes;		/* lines are to be probed, so hardware engines need ticks too */
	bool tracepoints;	/* add the default ones where permitted */
};

/*
 * The kernel cannot change the period of an inherited event, so each rate has a clock of its own.
 */
enum pace {
	PACE_ANY, /* the event runs at every pace */
	PACE_OFF, /* no clock runs */
	PACE_SLOW,
	PACE_USUAL, /* with which a recording starts */
	PACE_BRIEF, /* for threads that end before their first usual tick */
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
	enum pace pace; /* at which it runs */
	bool uses_aux;	/* it writes to an AUX area, and not to the ring */
};

struct plan {
	const char *engine; /* timer, pebs, ibs, spe or power */
	bool by_signal;	    /* the timer engine's ticks come from the preloaded library */
	bool undecoded;	    /* samples go to the file as packets, unseen by the recorder */
	/*
	 * Events are opened so many times over that there is one clock, and no default tracepoint.
	 */
	bool lean;
	char *reason; /* why this engine, as one line */
	struct buffer_sizes buffers;
	VEC(struct planned_event) events;
};

void plan__exit(struct plan *plan);

/*
 * Tries the engines on this system, and fills a zeroed plan. The kernel has accepted its attrs,
 * except those of tracepoints, which take long to close. Call plan__exit() even after a failure.
 */
MUST_CHECK struct error *plan__choose(struct plan *plan, const struct sampling_options *options,
				      const struct env *env);

/* The same on a system that a test has made up; see engines/host.h. */
struct host;
MUST_CHECK struct error *plan__choose_on(struct plan *plan, const struct sampling_options *options,
					 const struct env *env, const struct host *host);

/* Adds the clocks for the other paces, and ticks beside a hardware engine's own samples. */
void plan__add_clocks(struct plan *plan, const struct sampling_options *options,
		      const struct env *env);

/* For `-e list`. */
void plan__list_events(FILE *out, const struct env *env);
