/* Writes an archive. */
#pragma once

#include <time.h>

#include "common/data/archive/index.h"

/*
 * Writes the index and its members to `fd`, each dated `modified`, and sets `packed_size`. Fails
 * where the archive would pass a limit of the reader.
 */
MUST_CHECK struct error *archive__pack(const struct archive_index *index, time_t modified, int fd,
				       uint64_t *packed_size);
