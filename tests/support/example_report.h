/* Reports built in memory, so that the views are tested apart from the analysis. */
#pragma once

#include "c2c/analysis/lookup/lookup.h"
#include "c2c/analysis/report.h"

struct example_options {
	const char *source;   /* the path of the source file that the findings name */
	const char *function; /* the name of the first writer; NULL for "rx_loop" */
	bool hardware;	      /* with HITMs, two nodes, lock waits and lost samples */
	bool silent;	      /* without findings */
	size_t extra_findings;
	size_t extra_lines;   /* of the second finding */
	size_t extra_threads; /* in the second finding */
};

struct example_report {
	struct report report;
	struct env env;
	struct lookup lookup;
	struct arena arena;
};

/* A falsely shared global, and a truly shared heap block. */
struct example_report *example_report__new(const struct example_options *options);
void example_report__free(struct example_report *example);
DEFINE_AUTO(example_report)
