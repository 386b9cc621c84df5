/* What a report cannot show: why it has no findings, and what its recording lacks. */
#pragma once

#include "c2c/analysis/findings/builder.h"

void caveats__explain(const struct builder *builder);
