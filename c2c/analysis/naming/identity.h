/* Names that are the same in every build and run. */
#pragma once

#include "c2c/analysis/naming/attribution.h"
#include "c2c/analysis/naming/namer.h"

/* For an object that has been described. */
const char *hot_object__identify(struct namer *namer, struct hot_object *object);

/* From those of its objects. It also gives the finding its list of them. */
const char *attribution__identify(struct namer *namer, const struct attribution *attribution);
