/*
 * What /proc says about running tasks, as the records that the kernel would have given. They have
 * no event and no bytes. A task that has gone gives no records, and that is no error.
 */
#pragma once

#include "common/base/idset.h"
#include "common/event/record.h"

void procfs__list_processes(struct idset *pids);
void procfs__list_threads(int32_t pid, struct idset *tids);

/* The processes that a thread has started, and those that it has adopted. */
void procfs__list_children(int32_t tid, struct idset *pids);

/* Their numbers in proc_pid_stat(5). */
enum stat_field {
	STAT_STATE = 3,
	STAT_FLAGS = 9,
	STAT_USER_TIME = 14,
	STAT_CHILDREN_USER_TIME = 16,
	STAT_CPU = 39,
	STAT_EXIT_CODE = 52,
};

/* Where a field starts in the text of a stat file. NULL if there is no such field, or no text. */
const char *procfs__stat_field(const char *stat, enum stat_field field);

/* The process that a thread belongs to, or -1 if there is no such thread. */
int32_t procfs__process_of(int32_t tid);

/* The parent of that process, or -1. */
int32_t procfs__parent_of(int32_t tid);

/* The CPU that a thread is running or queued on, or last ran on; -1 if it has gone. */
int32_t procfs__cpu_of(int32_t tid);

/* The share of its runnable time that this process has spent waiting for a CPU; 0 if unknown. */
double procfs__own_waiting_share(void);

/* Where a thread that is asleep left off. Fails while it runs, or without the right to trace it. */
bool procfs__find_sleeper(int32_t tid, uint64_t *stack_pointer, uint64_t *ip);

/* A comm record for each thread of the process, the leader's first. */
MUST_CHECK struct error *procfs__send_threads(int32_t pid, uint64_t time_ns,
					      const struct record_sink *sink);

/* An mmap record for each mapping of the process. */
MUST_CHECK struct error *procfs__send_maps(int32_t pid, uint64_t time_ns,
					   const struct record_sink *sink);

/* An mmap record for the kernel's code, if its address is not hidden. */
MUST_CHECK struct error *procfs__send_kernel_map(const struct record_sink *sink);

/* Parses one line of /proc/PID/maps, without its newline. The path points into the line. */
bool procfs__parse_map(const char *line, struct mmap_record *map);
