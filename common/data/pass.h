/* One pass through the records of a surveyed recording. */
#pragma once

#include "common/data/contents.h"
#include "common/data/reader.h"

/* In ORDER_FILE, `*offset` follows the record that is being delivered. */
MUST_CHECK struct error *pass__run(struct contents *contents, const struct read_options *options,
				   const struct record_sink *sink, uint64_t *offset);
