/* Wrong usage, in argp's form. */
#pragma once

#include <argp.h>

#include "common/base/error.h"

/* If `err` is set, prints it as a fault of `flag` and exits. Otherwise returns 0, for a parser. */
static inline error_t usage__check(const struct argp_state *state, const char *flag,
				   struct error *err)
{
	if (err)
		argp_error(state, "%s: %s", flag, err->message);
	error__free(err);
	return 0;
}
