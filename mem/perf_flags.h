/* The flags of `perf mem report` and `perf report` that restate a default or are refused. */
#pragma once

#include <argp.h>

extern const struct argp mem_perf_flags__argp;
