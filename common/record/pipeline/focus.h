/*
 * Most of the writer's time, and of the file, goes on the accesses around a tick that are only
 * evidence. They matter only on lines that threads share, so code that has long kept to lines of
 * its own gets them for just a few of its ticks. The charged access is never left out.
 */
#pragma once

#include "common/resolve/machine.h"

struct focus;

struct focus *focus__new(uint32_t line_size, uint32_t nr_cpus);
void focus__free(struct focus *focus);
DEFINE_AUTO(focus)

/* Call once for each tick: whether the one at `ip` should have its evidence. */
bool focus__wants_evidence(struct focus *focus, uint64_t ip);

/* Call for each access of a tick or a watchpoint hit, with the sample's own `ip`. Returns whether
 * the line was lately written, and used by several threads. */
bool focus__note_access(struct focus *focus, const struct sample *sample, struct memory_key key,
			bool writes);
