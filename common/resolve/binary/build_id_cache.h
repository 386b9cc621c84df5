/* perf's cache of binaries in ~/.debug, which lets a recording keep its names after a rebuild. */
#pragma once

#include "common/base/error.h"
#include "common/resolve/binary/dso.h"

/*
 * Copies the binary that `dso` stands for into the cache, unless it is there already. Does nothing
 * for one that is missing or has no build ID. Once dso__build_id() has been called for `dso`,
 * another thread may do this.
 */
MUST_CHECK struct error *build_id_cache__add(struct dso *dso);

/* The path of a build's `member` ("elf", "debug", "vdso"), or NULL. The caller frees it. */
char *build_id_cache__path(const struct build_id *id, const char *member);
