/* What the build-ID cache holds, and removing from it. `cache` is the cache's folder. */
#pragma once

#include "common/base/vec.h"
#include "common/event/record.h"

struct cached_build {
	struct build_id id;
	char *link;    /* in .build-id */
	char *folder;  /* that the link leads to */
	char *binary;  /* the path that it was copied from */
	uint64_t size; /* of its files, without those that are hard links to others */
	time_t added;
	/* c2c made the copy, and perf has not used it since. Nothing else is ever removed. */
	bool removable;
};

struct cached_builds {
	struct cached_build *items; /* oldest first */
	size_t len;
	size_t capacity;
	uint64_t size;
};

void cached_builds__init(struct cached_builds *builds, const char *cache);
void cached_builds__exit(struct cached_builds *builds);

MUST_CHECK struct error *cached_build__remove(const struct cached_build *build, const char *cache);
