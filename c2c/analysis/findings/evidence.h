/* Says what a finding rests on, how sure it is, and for a suspect what would settle it. */
#pragma once

#include "c2c/analysis/findings/builder.h"
#include "c2c/analysis/findings/groups.h"

/* Call once the finding is named. */
void evidence__explain(const struct builder *builder, const struct group *group,
		       struct finding *finding);
