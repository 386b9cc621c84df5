/* Finds the files that a recording needs for its names. */
#pragma once

#include "common/data/archive/index.h"
#include "common/data/reader.h"
#include "common/resolve/machine.h"

/* Reads the recording into `machine`, and lists it and those files. The index borrows from both. */
MUST_CHECK struct error *needed__list(struct reader *reader, struct machine *machine,
				      struct archive_index *index);
