/* How far a finding can be trusted, and the sentence that says why. */
#pragma once

#include "c2c/analysis/findings/builder.h"
#include "c2c/analysis/findings/groups.h"

/* Fills in the confidence, the evidence and the caveats of a finding that has its lines. */
void evidence__weigh(const struct builder *builder, const struct group *group,
		     struct finding *finding);
