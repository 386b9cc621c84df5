/* The records that are no samples: mappings, names, forks, exits and losses. */
#pragma once

#include "common/record/pipeline/stages.h"

/* Updates what the stages know of the target, and sends the record to the output and `session`. */
MUST_CHECK struct error *sideband__process(struct stages *stages, const struct record *record,
					   const struct record_sink *session);
