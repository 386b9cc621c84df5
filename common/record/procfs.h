/*
 * What /proc says about running tasks, as the records that the kernel would have given. They have
 * no event and no bytes. A task that has gone gives no records, and that is no error.
 */
#pragma once

#include "common/base/idset.h"
#include "common/event/record.h"

void procfs__list_processes(struct idset *pids);
void procfs__list_threads(int32_t pid, struct idset *tids);

/* The process that a thread belongs to, or -1 if there is no such thread. */
int32_t procfs__process_of(int32_t tid);

/* A comm record for each thread of the process, the leader's first. */
MUST_CHECK struct error *procfs__send_threads(int32_t pid, uint64_t time_ns,
					      const struct record_sink *sink);

/* An mmap record for each mapping of the process. */
MUST_CHECK struct error *procfs__send_maps(int32_t pid, uint64_t time_ns,
					   const struct record_sink *sink);

/* Parses one line of /proc/PID/maps, without its newline. The path points into the line. */
bool procfs__parse_map(const char *line, struct mmap_record *map);
