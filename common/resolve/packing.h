/* The files from which a report takes the names of a binary, for an archive to hold. */
#pragma once

#include "common/data/archive/index.h"
#include "common/resolve/machine.h"

/*
 * Adds those files, or says why it cannot; of a perf map only if it was `sampled`. The index
 * borrows their contents from the machine.
 */
void dso__pack(struct dso *dso, bool sampled, struct archive_index *index);

/* The same for the kernel and its modules. */
void machine__pack_kernel(struct machine *machine, struct archive_index *index);
