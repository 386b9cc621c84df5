/* The frames of a thread whose stack holds a line that other threads have made hot. */
#pragma once

#include "common/record/inference/snapshot.h"

/*
 * Call when `user` has made the line at `vaddr` hot. If that lies in another thread's stack, sends
 * EVENT_STACK_FRAMES for it: now if it is asleep, and else at its next tick.
 */
void stacks__note_hot_line(struct record_context *context, const struct thread *user,
			   const struct map *map, uint64_t vaddr);

/* Call for each tick. */
void stacks__note_tick(struct snapshot *tick);
