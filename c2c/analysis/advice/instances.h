/* Advice for separate variables or blocks that lie side by side. */
#pragma once

#include "c2c/analysis/advice/clashes.h"

void advise__instances(struct advisor *advisor, const struct clashes *clashes);
