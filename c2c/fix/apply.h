/* Writes the patch into the user's own files. */
#pragma once

#include "c2c/fix/result.h"

/* Changes all files or none. Where the patch should not be applied, it notes why and succeeds. */
MUST_CHECK struct error *fix_result__apply(struct fix_result *result,
					   const struct fix_options *options);
