/* Which recordings need which cached builds, judging by the build IDs in the recordings. */
#pragma once

#include "common/base/hashmap.h"
#include "common/base/paths.h"
#include "common/resolve/binary/cached_builds.h"

struct need {
	const struct cached_build *build;
	const char *recording;
	bool only_copy; /* the binary is no longer where it was recorded */
};

struct needs {
	const struct cached_builds *builds;
	VEC(struct need) all;
	struct paths recordings; /* that were read */
	size_t nr_unread;	 /* recordings whose needs are unknown; each got a warning */
	struct hashmap seen;	 /* files, by device and inode */
};

/* Borrows `builds`. */
void needs__init(struct needs *needs, const struct cached_builds *builds);
void needs__exit(struct needs *needs);

/* `place` is a recording, or a folder whose recordings may have any name. */
void needs__search(struct needs *needs, const char *place);

bool needs__include(const struct needs *needs, const struct cached_build *build);
