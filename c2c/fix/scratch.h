/* A private folder for all that `c2c fix` makes. */
#pragma once

#include "common/base/error.h"

struct scratch {
	char *path; /* NULL until it is made */
	int lock;
};

/* In $TMPDIR. It also removes those that a killed c2c has left there. */
MUST_CHECK struct error *scratch__init(struct scratch *scratch);

/* Removes it, with all that is in it. */
void scratch__exit(struct scratch *scratch);
