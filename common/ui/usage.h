/* Wrong usage, in argp's form. */
#pragma once

#include <argp.h>

#include "common/base/error.h"
#include "common/base/text.h"

/* If `err` is set, prints it as a fault of `flag` and exits. Otherwise returns 0, for a parser. */
static inline error_t usage__check(const struct argp_state *state, const char *flag,
				   struct error *err)
{
	if (err)
		argp_error(state, "%s: %s", flag, err->message);
	error__free(err);
	return 0;
}

/* For ARGP_KEY_ARG, in a command that takes its recording from -i. */
static inline error_t usage__refuse_argument(const struct argp_state *state, const char *word)
{
	argp_error(state, "unexpected '%s'; name a recording with -i", word);
	return 0;
}

/* argp offers only -? and --help. Later words may be a recorded command's, so they are left. */
static inline void usage__allow_dash_h(int argc, char **argv)
{
	if (argc > 1 && text__equals(argv[1], "-h"))
		argv[1] = "--help";
}
