/* The copies of the project in which the original and two patched versions are built. */
#pragma once

#include "c2c/fix/comparison.h"
#include "c2c/fix/project.h"

enum {
	ORIGINAL,
	NR_VERSIONS = 3,
};

struct version {
	const char *folder;
	bool exists;
	struct job build;
	struct job command;
};

struct workspace {
	const struct project *project;
	const char *scratch;
	struct paths folders; /* the project's own, and then each version's */
	struct version versions[NR_VERSIONS];
};

/* Borrows its arguments. */
void workspace__init(struct workspace *workspace, const struct project *project,
		     const char *scratch, const struct fix_options *options);
void workspace__exit(struct workspace *workspace);

MUST_CHECK struct error *workspace__build_original(struct workspace *workspace);

/* Gives a version the result's patched files, and builds it. The compiler may refuse them. */
MUST_CHECK struct error *workspace__build(struct workspace *workspace, size_t index,
					  const struct fix_result *result,
					  struct job_result *built);

/* Whether the binary at `path`, from the root, has other code or data there than the original. */
bool workspace__differs(const struct workspace *workspace, size_t index, const char *path);

static inline struct variant workspace__variant(const struct workspace *workspace, size_t index)
{
	return (struct variant){ &workspace->versions[index].command,
				 workspace->versions[index].folder };
}
