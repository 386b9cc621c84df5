/* What a whole recording says about a PID, for naming its JIT code from the first sample on. */
#pragma once

#include "common/base/arena.h"
#include "common/base/buffer.h"
#include "common/base/hashmap.h"
#include "common/event/record.h"

/*
 * A key of EVENT_INFO, of which each value counts. "PID" says that the recorder has dealt with that
 * process's perf map, and "PID LINE" is a line that it kept of it.
 */
#define INFO_PERF_MAP "perf-map"

/* A time is 0 if the recording has none. */
struct process_note {
	uint64_t first_birth_ns; /* of the forks and execs that started a process with the PID */
	uint64_t last_birth_ns;
	uint64_t last_exit_ns;
	bool map_kept; /* `map_lines` stands for the perf map, even if it is empty */
	struct buffer map_lines;
};

/* All zeroes knows of no process. */
struct process_notes {
	struct hashmap by_pid;
	struct arena arena;
};

void process_notes__exit(struct process_notes *notes);

/* Takes forks, execs and exits in any order, and ignores other records. */
void process_notes__add_record(struct process_notes *notes, const struct record *record);

/* Takes a value of INFO_PERF_MAP. */
void process_notes__add_map_line(struct process_notes *notes, const char *value);

/* Never NULL. */
const struct process_note *process_notes__find(const struct process_notes *notes, int32_t pid);

/* Whether the record is the fork or exec of a process, and of which. */
static inline bool record__starts_process(const struct record *record, int32_t *pid)
{
	if (record->kind == RECORD_COMM && record->comm.exec)
		*pid = record->comm.pid;
	else if (record->kind == RECORD_FORK && record->task.pid == record->task.tid)
		*pid = record->task.pid;
	else
		return false;
	return true;
}
