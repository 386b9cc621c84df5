/* The subcommands of `c2c mem`. */
#pragma once

#include <argp.h>
#include <stdbool.h>

int cmd_mem_record(int argc, char **argv);
int cmd_mem_report(int argc, char **argv);

/* The value of -t, which both have. */
void mem__parse_types(struct argp_state *state, const char *text, bool *loads, bool *stores);
