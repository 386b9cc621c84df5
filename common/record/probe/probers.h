/*
 * A prober is a thread that sleeps on one CPU's ring. A tick wakes it, and since it is pinned to
 * that CPU, it preempts the sampled thread. It examines the tick during that pause, and leaves the
 * result in a queue of its own. The ring's records stay where they are for the writer, which puts
 * all CPUs in time order and collects each tick's result as it comes to it.
 *
 * Probers share no state that changes, and one whose CPU is idle never wakes.
 */
#pragma once

#include "common/record/kernel/cpu_rings.h"
#include "common/record/probe/paused.h"

struct probers;

/* Borrows its arguments. Without `probes` they only infer the accesses. */
MUST_CHECK struct error *probers__new(struct cpu_rings *rings, const struct evlist *kernel_events,
				      struct record_context *context, bool probes,
				      struct probers **probers);
void probers__free(struct probers *probers);
DEFINE_AUTO(probers)

/* The kernel's events must not change while the probers run. */
void probers__start(struct probers *probers);
void probers__stop(struct probers *probers);

/* Becomes readable when a ring or a queue is filling up, until probers__acknowledge(). */
int probers__wakeup_fd(const struct probers *probers);
void probers__acknowledge(struct probers *probers);

/* Call for each tick, in time order. Returns false for one that was not examined. */
bool probers__take_result(struct probers *probers, const struct sample *tick,
			  struct tick_result *result);

/* Why some ticks could not be probed, however punctual; or NULL. Call after they have stopped. */
const char *probers__trouble(const struct probers *probers);
