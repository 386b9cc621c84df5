/* The instructions that ran just before a tick and will run just after it. Private to this folder.
 */
#pragma once

#include "common/decode/emulate.h"
#include "common/decode/flow.h"

enum {
	PATH_MAX_BEHIND = 16,
	PATH_MAX_AHEAD = 32,
	/* The place in a path of the instruction that the tick interrupted, which has yet to run.
	 */
	PATH_TICK = PATH_MAX_BEHIND,
};

struct path_step {
	const struct insn *insn;
	struct code_region region;
	struct cpu_state before; /* as far as undoing the later steps tells */
	bool entered_by_return;	 /* its function returned before the tick */

	/* By memory operand. */
	uint64_t vaddrs[INSN_MAX_OPERANDS];
	bool has_vaddr[INSN_MAX_OPERANDS];
	bool own_frame[INSN_MAX_OPERANDS];

	bool has_stored;
	uint64_t stored;
};

struct path {
	struct decoder *decoder;
	const struct memory_reader *memory;
	struct cpu_state at_tick;
	bool enters_calls;    /* when it runs ahead */
	bool may_follow_lock; /* one of several ways to the tick ends in a locked instruction */
	/* Slots that contradicted the registers, so they were read too long after the tick. */
	uint64_t stale[PATH_MAX_BEHIND];
	size_t nr_stale;
	/* Steps from `first` up to `end` are in use. */
	int first;
	int end;
	struct path_step steps[PATH_MAX_BEHIND + PATH_MAX_AHEAD];
};

/*
 * walk.c: finds `count` steps before the tick, or as many as can be known, and their addresses.
 */
void path__walk_back(struct path *path, int count);

/*
 * replay.c: runs the steps before the tick, to find their addresses. Returns false if they cannot
 * have led to the tick's registers. `memory` may be NULL.
 */
bool path__replay(struct path *path, const struct memory_reader *memory);

/* replay.c: finds the addresses of the tick's step and of up to `count` - 1 certain successors. */
void path__run_ahead(struct path *path, int count);
