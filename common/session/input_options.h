/* The options of every command that reads a recording or looks up symbols. */
#pragma once

#include <argp.h>

#include "common/resolve/machine.h"

struct input_options {
	const char *path; /* perf.data unless -i says otherwise */
	bool force;
	struct machine_options machine;
};

/*
 * Child parsers whose input is a zeroed `struct input_options`. The first has -i and all of the
 * second: -f, -k/--vmlinux, --kallsyms, --symfs and --debuginfod.
 */
extern const struct argp input_options__argp;
extern const struct argp input_options__lookup_argp;
