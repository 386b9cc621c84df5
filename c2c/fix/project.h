/* The folder that a patch is relative to, and that is copied to try it. */
#pragma once

#include "common/base/error.h"

struct project {
	char *root;   /* with no symbolic link in it */
	char *alias;  /* the same as the shell spells it, if that differs; or NULL */
	char *inside; /* the way from there to the current folder: "" or "/build" */
};

/*
 * Without `root`: the top of the git work tree or the Cargo workspace, a folder that also holds the
 * source of the CMake build that one is in, or else the current folder.
 */
MUST_CHECK struct error *project__init(struct project *project, const char *root);
void project__exit(struct project *project);
