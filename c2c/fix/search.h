/*
 * Looks for a patch that pays. It records the program, patches it, and records it again until no
 * contention is left that it can patch. Then it drops each change that the rest do as well without,
 * and times what remains against the original.
 */
#pragma once

#include "c2c/fix/workspace.h"

MUST_CHECK struct error *search__run(struct fix_result *result, const struct fix_options *options,
				     struct workspace *workspace);
