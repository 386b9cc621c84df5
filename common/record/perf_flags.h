/* The flags of `perf record` that c2c has no use for: each restates a default or is refused. */
#pragma once

#include <argp.h>

extern const struct argp perf_flags__argp;

/* The letters that mean one thing to `perf c2c record`, and after `--` another to `perf record`. */
extern const struct argp perf_flags__letters_argp;
