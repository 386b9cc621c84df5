/* Why the kernel refused, and the command that lifts the refusal. */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>

#include "common/base/error.h"

/* The highest kernel.perf_event_paranoid that allows each thing without CAP_PERFMON. */
enum paranoid_level {
	PARANOID_TRACEPOINTS = -1,
	PARANOID_CPUS = 0,
	PARANOID_KERNEL = 1, /* also physical addresses */
	PARANOID_USER = 2,
};

/* What decides whether this process may sample. */
struct privileges {
	int paranoid;
	bool perfmon;	   /* CAP_PERFMON or CAP_SYS_ADMIN, outside any user namespace */
	bool admin;	   /* the second of those */
	bool locks_freely; /* CAP_IPC_LOCK lifts the limits on locked memory */
	bool seccomp;	   /* a filter is installed, as in most containers */
};

/* `root` is "" for this system. */
struct privileges privileges__read(const char *root);

static inline bool privileges__allow(const struct privileges *privileges, enum paranoid_level level)
{
	return privileges->perfmon || privileges->paranoid <= (int)level;
}

/*
 * Each of these gives "cause; remedy" with `code`, an errno value, as the error's code. The caller
 * wraps it with what it was doing.
 */

/* After perf_event_open(). `pid` is the one passed to it, so -1 for all tasks on a CPU. */
MUST_CHECK NEVER_NULL struct error *refusal__of_open(int code, const struct perf_event_attr *attr,
						     int pid);

/* The same, for a process with the given privileges. */
MUST_CHECK NEVER_NULL struct error *refusal__explain(const struct privileges *privileges, int code,
						     const struct perf_event_attr *attr, int pid);

/* After mapping a ring or an AUX area. `total_bytes` is what all of them together need. */
MUST_CHECK NEVER_NULL struct error *refusal__of_mmap(int code, size_t total_bytes);
