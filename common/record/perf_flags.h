/* The flags of `perf record` that c2c has no use for: some restate a default, the rest are refused.
 */
#pragma once

#include <argp.h>

extern const struct argp perf_flags__argp;
