/* The flags of `perf record` that c2c has no use for: each restates a default or is refused. */
#pragma once

#include <argp.h>

extern const struct argp perf_flags__argp;
