/* Groups the references into objects, and splits each along the fields of its type. */
#pragma once

#include "c2c/analysis/naming/attribution.h"
#include "c2c/analysis/naming/namer.h"

/* Also gives the finding its objects, which are still blank. */
void attribution__find_objects(struct namer *namer, struct attribution *attribution);
