/* An empty folder as a test's working directory, which is removed afterwards. */
#pragma once

#include <ftw.h>

#include "tests/support/unit.h"

static inline int scratch__enter(void **state)
{
	char *path = xstrdup(P_tmpdir "/c2c-test-XXXXXX");
	*state = path;
	return mkdtemp(path) ? chdir(path) : -1;
}

static inline int scratch__remove_one(const char *path, const struct stat *status UNUSED,
				      int kind UNUSED, struct FTW *place UNUSED)
{
	return remove(path);
}

static inline int scratch__leave(void **state)
{
	AUTO_FREE char *path = *state;
	return chdir("/") || nftw(path, scratch__remove_one, 4, FTW_DEPTH | FTW_PHYS);
}

#define scratch_test(test) cmocka_unit_test_setup_teardown(test, scratch__enter, scratch__leave)
