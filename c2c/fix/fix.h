/* The work of `c2c fix`, short of showing or applying its result. It changes none of the user's
 * files. */
#pragma once

#include "c2c/fix/result.h"

/* The result borrows `options`, and must be ended even if this fails. */
MUST_CHECK struct error *fix__run(const struct fix_options *options, struct fix_result *result);
