/* A made-up machine: a tree of /sys and /proc files, and a perf_event_open() that follows rules. */
#pragma once

#include "common/record/engines/host.h"
#include "common/record/engines/plan.h"

struct open_call {
	struct perf_event_attr attr;
	int pid;
	int cpu;
	int64_t leader_config; /* -1 outside a group */
	int code;	       /* the errno value that it got, or 0 */
};

struct fake_host {
	char *root;
	struct env env;
	struct plan plan;
	struct sampling_options options;
	/* The kernel's answer: 0 or an errno value. NULL accepts everything. */
	int (*rule)(const struct open_call *call);
	bool barren;	    /* its samples have no address */
	uint64_t data_src;  /* of its samples; at first a load with a local HITM */
	uint8_t spe_source; /* the same in SPE's terms; at first Arm's code for another core */
	uint32_t spe_events;
	size_t lockable_bytes; /* at first without a limit */
	VEC(struct open_call) calls;
	struct hashmap configs; /* by descriptor */
};

/* Has CPUs 0-3, paranoid level 2, and a caller with every capability. */
struct fake_host *fake_host__new(const char *arch, const char *cpuinfo);
void fake_host__free(struct fake_host *host);
DEFINE_AUTO(fake_host)

void fake_host__write(struct fake_host *host, const char *path, const char *text);

/* `files` is like "type 4;format/event config:0-7": a name and its text, for each file. */
void fake_host__add_pmu(struct fake_host *host, const char *name, const char *files);

void fake_host__drop_privileges(struct fake_host *host);

/* Reads the tree into `env`. */
void fake_host__boot(struct fake_host *host);

/* Boots, forgets earlier calls, and makes a new `plan` for `options`. */
MUST_CHECK struct error *fake_host__plan(struct fake_host *host);
