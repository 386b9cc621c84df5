/* A plan's events, opened in the kernel for a target. */
#pragma once

#include "common/event/evlist.h"
#include "common/record/kernel/aux.h"
#include "common/record/kernel/cpu_rings.h"
#include "common/record/target/attach.h"

struct sampler;

/*
 * Adds the plan's events to the empty `evlist` in their order, then one that carries the mmap,
 * comm, fork and exit records unless a lean plan's clock does, and opens them. A launched command,
 * held as `command_pid`, is sampled from its exec on. Other targets, and a command with a delay,
 * wait for sampler__start(), though a lean plan's events may run before. Borrows its arguments.
 */
MUST_CHECK struct error *sampler__open(const struct plan *plan,
				       const struct record_options *options, int32_t command_pid,
				       struct evlist *evlist, struct sampler **sampler);
void sampler__free(struct sampler *sampler);
DEFINE_AUTO(sampler)

void sampler__start(struct sampler *sampler);
void sampler__stop(struct sampler *sampler);

/* Changes every task to the clock of that pace. Returns whether that was a change. */
bool sampler__set_pace(struct sampler *sampler, enum pace pace);
bool sampler__has_pace(const struct sampler *sampler, enum pace pace);

/* Turns off, for good, the events whose rate the plan bounds. */
void sampler__stop_bounded(struct sampler *sampler);

/* Whether the target is CPUs, and some have come or gone. */
bool sampler__sees_hotplug(const struct sampler *sampler);

/* Call then. It reopens the events, with new IDs, on the CPUs that have come online. */
void sampler__follow_hotplug(struct sampler *sampler);

/* Whether every attached task has exited, along with all that it started. */
bool sampler__target_is_gone(struct sampler *sampler);

/* Empty unless the target is attached to. */
const struct attachment *sampler__attachment(const struct sampler *sampler);

struct cpu_rings *sampler__rings(const struct sampler *sampler);
struct aux *sampler__aux(const struct sampler *sampler);

/*
 * The records that found no room, if the rings may not have reported them all; else 0, as also
 * before Linux 6.0. The kernel's count is a last resort: it includes samples that a driver has
 * discarded on purpose.
 */
uint64_t sampler__count_lost(const struct sampler *sampler);
