/*
 * The control experiment behind --estimate. For a fifth of the time the workload runs on one CPU,
 * where no line can be contended, which shows what its hot lines cost without contention.
 */
#pragma once

#include "common/record/experiments/affinity.h"
#include "common/record/pipeline/context.h"

struct serial {
	struct affinity *affinity; /* NULL if there is no experiment */
	uint64_t deadline_ns;	   /* of the next change; 0 before the first */
	bool holding;
	int32_t pid; /* one of those held */
	/* The latest hold: from before the first thread was moved until after the last was back. */
	struct time_payload extent;
	uint64_t all_held_ns;
};

/* Opens or closes a window if one is due. Returns when to call again. */
uint64_t serial__advance(struct serial *serial, struct record_context *context, uint64_t now_ns);

/* Closes the window, if one is open. */
void serial__stop(struct serial *serial, struct output *output);

void serial__note_fork(struct serial *serial, const struct record *record);
