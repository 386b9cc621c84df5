/* Advice for members of one struct that clash. */
#pragma once

#include "c2c/analysis/advice/clashes.h"

/* Advises on all the clashes in the struct where the paths of `clash` diverge, and only once. */
void advise__members(struct advisor *advisor, const struct clashes *clashes,
		     const struct clash *clash);
