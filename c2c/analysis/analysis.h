/* From a recording to a report. */
#pragma once

#include "c2c/analysis/report.h"
#include "common/session/filter.h"

struct analysis_options {
	struct machine_options machine;
	struct sample_filter filter;
	bool force;	   /* read a file that belongs to somebody else */
	bool double_lines; /* take each aligned pair of lines as one */
	bool with_build;   /* keep the time that the command spent building its program */
	bool keep_all_lines;
	bool advise_suspects;
	void (*progress)(void *ctx, double fraction);
	void *progress_ctx;
};

/* Owns a report and all that it points to. */
struct analysis;

MUST_CHECK struct error *analysis__from_file(const char *path,
					     const struct analysis_options *options,
					     struct analysis **analysis);
/* The same for the file that `fd` reads, which `path` once named. */
MUST_CHECK struct error *analysis__from_fd(const char *path, int fd,
					   const struct analysis_options *options,
					   struct analysis **analysis);
void analysis__free(struct analysis *analysis);
DEFINE_AUTO(analysis)

const struct report *analysis__report(const struct analysis *analysis);
