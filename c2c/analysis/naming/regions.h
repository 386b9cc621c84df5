/* Finds the variable, block or mapping behind each use of a finding. */
#pragma once

#include "c2c/analysis/naming/attribution.h"
#include "c2c/analysis/naming/namer.h"

/* Fills in the regions and the references. */
void attribution__find_regions(struct namer *namer, struct attribution *attribution);
