/* How the processes ended that the recorder attached to, and so cannot wait for. */
#pragma once

#include "common/base/idset.h"
#include "common/base/vec.h"

struct attached_process {
	int32_t pid;
	int pidfd; /* or -1 */
};

/* All zeroes is none. */
struct attached {
	VEC(struct attached_process) processes;
};

void attached__init(struct attached *attached, const struct idset *pids);
void attached__exit(struct attached *attached);

/*
 * The wait status of one that has crashed or failed, or else 0. To die of a request to stop is no
 * failure. Before Linux 6.15, the status is gone once the process's parent has collected it.
 */
int attached__find_failure(const struct attached *attached);
