/* One ring for each CPU, shared by all the events that are open on it. */
#pragma once

#include "common/base/idset.h"
#include "common/record/kernel/ring.h"

struct cpu_ring {
	int32_t cpu;
	int fd; /* readable after each tick, and as the ring fills up */
	struct ring ring;
};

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

size_t cpu_rings__count(const struct cpu_rings *rings);
const struct cpu_ring *cpu_rings__at(const struct cpu_rings *rings, size_t index);
bool cpu_rings__find(const struct cpu_rings *rings, int32_t cpu, size_t *index);

MUST_CHECK struct error *cpu_rings__drain(struct cpu_rings *rings, ring_reader read, void *ctx);
void cpu_rings__discard(struct cpu_rings *rings);

/* The rings keep their records, and take no more. */
void cpu_rings__pause(struct cpu_rings *rings);

/* The kernel reports a loss with the next record that fits. Whether a ring may still owe one. */
bool cpu_rings__may_hide_losses(const struct cpu_rings *rings);

size_t cpu_rings__pages(const struct cpu_rings *rings);
