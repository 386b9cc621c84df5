/* One ring for each CPU, shared by all the events that are open on it. */
#pragma once

#include "common/base/idset.h"
#include "common/record/kernel/ring.h"

struct cpu_rings;

/*
 * With `pages` of 0, takes the default size or as much of it as may be locked in memory.
 * `bytes_per_second` is what a busy CPU will write, or 0 if that is unknown.
 */
MUST_CHECK struct error *cpu_rings__new(const struct idset *cpus, size_t pages,
					uint64_t bytes_per_second, struct cpu_rings **rings);
void cpu_rings__free(struct cpu_rings *rings);
DEFINE_AUTO(cpu_rings)

/* Sends the records of an event that is open on `cpu` to that CPU's ring. */
MUST_CHECK struct error *cpu_rings__connect(struct cpu_rings *rings, int32_t cpu, int fd);

/* Becomes readable when a ring is filling up. */
int cpu_rings__wakeup_fd(const struct cpu_rings *rings);

MUST_CHECK struct error *cpu_rings__drain(struct cpu_rings *rings, ring_reader read, void *ctx);

/* The kernel reports a loss with the next record that fits. Whether a ring may still owe one. */
bool cpu_rings__may_hide_losses(const struct cpu_rings *rings);

size_t cpu_rings__pages(const struct cpu_rings *rings);
