/* Turns judged lines into the report's findings and suspects. */
#pragma once

#include "c2c/analysis/findings/builder.h"
#include "c2c/analysis/findings/groups.h"

enum {
	MAX_SUSPECTS = 5
};

/* Appends to what the report has, leaving out a group whose costliest line is already in it. */
void findings__build(const struct builder *builder, const struct groups *groups);
