/* The parts of env__read_system() that come from files, so that tests can supply other machines. */
#pragma once

#include "common/env/env.h"

/*
 * Reads the CPUs, the PMUs and the memory blocks from the /sys and /proc below `root`, which is ""
 * for this system. The architecture must be set.
 */
MUST_CHECK struct error *env__read_tree(struct env *env, const char *root);
