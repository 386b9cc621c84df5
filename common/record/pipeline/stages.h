/*
 * Hands each record, in time order, to the stage for its kind: ticks.c, hardware.c or sideband.c.
 */
#pragma once

#include "common/record/experiments/hot.h"
#include "common/record/inference/snapshot.h"
#include "common/record/pipeline/focus.h"
#include "common/record/pipeline/pacer.h"
#include "common/record/pipeline/pages.h"
#include "common/record/pipeline/shapes.h"
#include "common/record/probe/probers.h"
#include "common/session/session.h"

struct stages {
	struct record_context context;
	struct session *session;
	struct steady_words steady;
	struct pages pages;
	struct shapes shapes;
	struct hot_lines *hot;
	struct focus *focus;
	struct pacer pacer;
	struct probers *probers; /* borrowed, or NULL */
	const struct record *current;
	bool notes_all_code;	   /* no sample will show which binaries need their build IDs */
	uint64_t sampling_from_ns; /* earlier ticks are dropped */
	uint64_t nr_samples;	   /* ticks and hardware samples */
	uint64_t nr_without_code;  /* ticks from which nothing could be inferred */
	uint64_t ticked_ns;	   /* the CPU time that the ticks stand for */
	VEC(uint64_t) nr_by_event; /* the samples of each other event, by its index */
};

/* Borrows its arguments. Bind the kernel's events once their list is complete. */
void stages__init(struct stages *stages, struct output *output, struct preload *preload);
void stages__bind(struct stages *stages, const struct evlist *kernel_events);
void stages__exit(struct stages *stages);

/* Takes the records of the kernel's events. */
MUST_CHECK struct error *stages__process(struct stages *stages, const struct record *record);
