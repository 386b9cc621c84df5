/* Advice for elements of one array that clash. */
#pragma once

#include "c2c/analysis/advice/clashes.h"

/* Advises on all the clashes in the array where the paths of `clash` diverge, and only once. */
void advise__elements(struct advisor *advisor, const struct clashes *clashes,
		      const struct clash *clash);
