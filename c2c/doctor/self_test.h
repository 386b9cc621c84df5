/* Proves an engine from end to end, by recording c2c itself in a falsely shared loop. */
#pragma once

#include "common/env/env.h"

/* The hidden option of `c2c doctor` that calls self_test__contend(). */
#define SELF_TEST_LOOP_OPTION "contend"

MUST_CHECK struct error *self_test__contend(const struct env *env);

/* Fails if this process has no two cores to run the loop on. */
MUST_CHECK struct error *self_test__check_cores(const struct env *env);

/* Fails unless the first finding is false sharing on the loop's line. Free `summary`. */
MUST_CHECK struct error *self_test__run(const char *engine, char **summary);
