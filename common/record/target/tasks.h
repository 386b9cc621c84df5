/* The threads that are alive, with what the recorder has learnt of each. All zeroes is none. */
#pragma once

#include "common/base/hashmap.h"
#include "common/event/record.h"

struct task {
	int32_t pid;
	int32_t tid;
	uint64_t born_ns;	 /* 0 if it was there from the start */
	uint64_t last_sample_ns; /* 0 if it was never sampled */
	uint64_t last_watch_ns;
	uint64_t last_unwind_ns;
	uint64_t next_lookup_ns; /* before which /proc is not asked again for its stack pointer */
	uint64_t stack_pointer;	 /* as last seen, or 0 */
	uint64_t thread_pointer;
	uint64_t name_hash; /* of the name that its runtime gives it, once that is written */
	uint64_t name_checked_ns;
	uint64_t name_wait_ns; /* from then until the next check */
	uint32_t nr_ticks_without_pointer;
	bool wants_frames; /* its next tick is to be unwound in full */
};

struct tasks {
	struct hashmap by_tid;
};

void tasks__exit(struct tasks *tasks);

/* Follows comm, fork and exit records. A task is freed when its thread exits or execs. */
void tasks__update(struct tasks *tasks, const struct record *record);

struct task *tasks__find(const struct tasks *tasks, int32_t tid);
struct task *tasks__findnew(struct tasks *tasks, int32_t pid, int32_t tid);
