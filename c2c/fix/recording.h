/* Records a command for `c2c fix`, and analyses the recording. */
#pragma once

#include "c2c/fix/job.h"
#include "c2c/fix/result.h"

MUST_CHECK struct error *fix_result__analyse(struct fix_result *result, const char *path,
					     const struct analysis_options *options);

/* Adds the analysis to the result, unless the command hangs, and gives the run's length. */
MUST_CHECK struct error *fix_result__record(struct fix_result *result, const struct job *command,
					    const char *scratch, uint64_t *run_ns);
