/*
 * What the kernel's tracepoints add to a report: time asleep on locks, migrations, and the call
 * sites of kernel heap objects. Samples must arrive in time order.
 */
#pragma once

#include "c2c/analysis/report.h"
#include "common/event/tracepoint.h"

/* The sleeps of one process on one futex word. */
struct futex_wait {
	const struct process *process;
	uint64_t vaddr;
	uint64_t time_ns; /* of the longest sleep, for looking up what lay at `vaddr` */
	uint64_t calls;	  /* that slept */
	uint64_t slept_ns;
};

struct kernel_summary {
	bool waits_recorded;
	SPAN(struct futex_wait) waits; /* longest first */
	bool migrations_recorded;
	struct migrations migrations;
};

struct kernel_events;

/* Borrows its arguments. Kernel heap objects go to `objects`. */
struct kernel_events *kernel_events__new(const struct evlist *evlist, struct machine *machine,
					 struct object_index *objects);
void kernel_events__free(struct kernel_events *events);
DEFINE_AUTO(kernel_events)

void kernel_events__bind(struct kernel_events *events, const struct event *event);

/* These take the samples of events that were bound. A sample that lacks a field is ignored. */
void kernel_events__futex_enter(struct kernel_events *events, const struct event *event,
				const struct sample *sample, const struct location *loc);
void kernel_events__futex_exit(struct kernel_events *events, const struct event *event,
			       const struct sample *sample, const struct location *loc);
void kernel_events__migration(struct kernel_events *events, const struct event *event,
			      const struct sample *sample);
void kernel_events__allocation(struct kernel_events *events, const struct event *event,
			       const struct sample *sample);
void kernel_events__release(struct kernel_events *events, const struct event *event,
			    const struct sample *sample);

/* Valid until the next call on `events`. */
const struct kernel_summary *kernel_events__summary(struct kernel_events *events);
