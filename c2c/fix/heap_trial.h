/* Measures what some heap blocks would gain from lines of their own, with no rebuild. */
#pragma once

#include "c2c/fix/comparison.h"

/* Does nothing unless the result's advice names such blocks, and its patch changes nothing else. */
MUST_CHECK struct error *heap_trial__run(struct fix_result *result,
					 const struct fix_options *options,
					 const struct job *command, const char *scratch,
					 struct budget *budget);
