/* Hidden rows of an argp table, for perf's flags that restate a default or are refused by name. */
#pragma once

#include <argp.h>

enum {
	/* Keys from here on are no letters. A refused flag needs its own, so that it can be named.
	 */
	PERF_FLAG_KEY = 0x2000
};

/* `letter` may be 0, and `advice` NULL. Each row needs a line of its own. */
#define PERF_FLAG_IMPLIED(name, letter)                                 \
	{                                                               \
		name, (letter) ?: PERF_FLAG_KEY, .flags = OPTION_HIDDEN \
	}
#define PERF_FLAG_ADVISED(name, letter, advice)                                       \
	{                                                                             \
		name, (letter) ?: PERF_FLAG_KEY + __LINE__, "VALUE",                  \
			.flags = OPTION_HIDDEN | OPTION_ARG_OPTIONAL, .doc = (advice) \
	}
#define PERF_FLAG_REFUSED(name, letter) PERF_FLAG_ADVISED(name, letter, NULL)

/* The body of a parser whose table, `flags`, has only such rows. */
error_t perf_flag__parse(const struct argp_option *flags, int key, const struct argp_state *state);
