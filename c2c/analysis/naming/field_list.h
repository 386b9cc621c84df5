/* Turns an object's parts into its list of fields, folding many elements into "[*]". */
#pragma once

#include "c2c/analysis/naming/attribution.h"
#include "c2c/analysis/naming/namer.h"

/* Also tells each use which field it belongs to. */
void hot_object__list_fields(struct namer *namer, struct hot_object *object);
