/* Says what an object is, for people. */
#pragma once

#include "c2c/analysis/naming/attribution.h"
#include "c2c/analysis/naming/namer.h"

/* Fills in all of the reported object but its fields and its identity. */
void hot_object__describe(struct namer *namer, struct hot_object *object);
