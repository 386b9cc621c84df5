/* What this process can record on this machine. */
#pragma once

#include "common/env/env.h"

enum {
	/* The code of an error which says that the thing can be used, but falls short. */
	CHECK_PARTLY_PASSED = -1
};

/* Each returns NULL, or else what is in the way and the command that lifts it. */
struct check {
	const char *name;
	const char *purpose;
	struct error *(*run)(const struct check *check, const struct env *env);
};

/* Each list ends in a row without a name. An engine's name is the one for --engine. */
extern const struct check engine_checks[];
extern const struct check feature_checks[];
