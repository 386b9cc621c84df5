/* Analyses a recording and shows it as the flags ask: the half that `report` and `run` share. */
#pragma once

#include <argp.h>

#include "c2c/analysis/analysis.h"
#include "c2c/analysis/gate.h"
#include "c2c/view/perf/tables.h"

struct output_options {
	bool stdio;
	bool json;
	const char *html_path;
	const char *pprof_path;
	bool with_arguments;
	struct perf_options tables;
	struct gate gate;
};

void output_options__init(struct output_options *options);
void output_options__exit(struct output_options *options);

/* A child parser whose input is a `struct output_options`. It has no short flags. */
extern const struct argp output_options__argp;

/* analysis__from_file(), with progress on a terminal. */
MUST_CHECK struct error *output__analyse(const char *path, struct analysis_options *options,
					 struct analysis **analysis);

/* Reads `fd` in place of `path`, unless it is -1. Returns the exit status. */
int output__report(const char *path, int fd, struct analysis_options *analysis_options,
		   const struct output_options *options);
