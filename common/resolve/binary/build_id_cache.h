/* perf's cache of binaries in ~/.debug, which lets a recording keep its names after a rebuild. */
#pragma once

#include "common/base/error.h"
#include "common/resolve/binary/dso.h"

/* The cache's folder, or NULL without a home. The caller frees it. */
char *build_id_cache__folder(void);

/* The path of a build's `member` ("elf", "debug", "vdso"), or NULL. The caller frees it. */
char *build_id_cache__path(const struct build_id *id, const char *member);

/*
 * Copies the binary that `dso` stands for into the cache, unless it is there already or missing,
 * and sets `grew` if it did. `id` is from dso__identify(), and that thread may do this too.
 */
MUST_CHECK struct error *build_id_cache__add(struct dso *dso, const struct build_id *id,
					     bool *grew);

/* Whether the file at `path` is that build, and no smaller than `size`, as it is once stripped. */
bool build_id_cache__is_build(const char *path, const struct build_id *id, uint64_t size);
