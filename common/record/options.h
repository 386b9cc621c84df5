/* The flags that every recording command shares, as argp child parsers. */
#pragma once

#include <argp.h>

#include "common/record/engines/plan.h"

/* What to sample. A command beside any of the others only sets how long the recording lasts. */
struct target {
	char **command;	   /* ends in NULL; or NULL */
	struct idset pids; /* -p */
	struct idset tids; /* -t */
	struct idset cpus; /* -C */
	bool all_cpus;	   /* -a */
};

struct record_options {
	struct sampling_options sampling;
	struct target target;
	const char *output;    /* "-" for standard output; NULL writes no file */
	int compression_level; /* 0 for none */
	uint64_t delay_ns;
	uint64_t duration_ns; /* 0 for no limit */
	bool no_cache;	      /* keep sampled binaries out of the build-ID cache */
	bool no_heap;
	bool no_watch;
	bool estimate;
	bool list_events; /* `-e list`: the command prints them and records nothing */
};

/* Sets the defaults, with no output file. */
void record_options__init(struct record_options *options);
void record_options__exit(struct record_options *options);

/*
 * The input of both parsers is a `struct record_options`. A parent's flag hides a child's of the
 * same letter. Parse with ARGP_IN_ORDER: the first word that is no flag starts the command,
 * and flags may go on after `--`.
 */
extern const struct argp record_options__argp;	    /* the target, and how it is sampled */
extern const struct argp record_options__file_argp; /* -o, -z and -N */

/* A time such as "2.5s", or a plain number of `unit_ns`. Anything else is a usage error. */
uint64_t record_options__parse_time(struct argp_state *state, const char *flag, const char *text,
				    uint64_t unit_ns);

static inline bool target__is_cpus(const struct target *target)
{
	return target->all_cpus || target->cpus.len;
}

static inline bool target__is_attached(const struct target *target)
{
	return target->pids.len || target->tids.len;
}

/* Whether the command itself is what is sampled. */
static inline bool target__is_command(const struct target *target)
{
	return !target__is_cpus(target) && !target__is_attached(target);
}
