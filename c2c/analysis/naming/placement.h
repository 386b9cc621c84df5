/* Decides which types lie where in each region. */
#pragma once

#include "c2c/analysis/naming/attribution.h"
#include "c2c/analysis/naming/namer.h"

/* Gives each region its placements, and each reference the innermost one around it. */
void attribution__place_types(struct namer *namer, struct attribution *attribution);
