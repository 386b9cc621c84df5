/* Which thread ran on a CPU at a given time, since an SPE record seldom says. */
#pragma once

#include "common/base/hashmap.h"
#include "common/base/vec.h"
#include "common/event/record.h"

/* All zeroes is an empty schedule. */
struct schedule {
	VEC(struct turn) turns;
	struct hashmap pids; /* by thread */
};

void schedule__exit(struct schedule *schedule);

/* Learns from context switches and from records that name a thread, in any order. */
void schedule__add(struct schedule *schedule, const struct record *record, bool swap);
void schedule__finish(struct schedule *schedule);

/* These return -1 if the recording does not say. */
int32_t schedule__find_tid(const struct schedule *schedule, int32_t cpu, uint64_t time_ns);
int32_t schedule__find_pid(const struct schedule *schedule, int32_t tid);
