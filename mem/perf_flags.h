/* The flags of `perf mem report` and `perf report` that restate a default or are refused, and -t.
 */
#pragma once

#include <argp.h>
#include <stdbool.h>

extern const struct argp mem_perf_flags__argp;

/* The value of -t, which both subcommands have. */
void mem__parse_types(struct argp_state *state, const char *text, bool *loads, bool *stores);
