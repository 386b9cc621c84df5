/* A finding's title and identity, and the note on what would have named more of it. */
#pragma once

#include "c2c/analysis/naming/attribution.h"
#include "c2c/analysis/naming/namer.h"

void attribution__summarise(struct namer *namer, struct attribution *attribution);
