/*
 * What c2c remembers beside the build-ID cache, which it shares with perf: which copies it made,
 * and the folders that it wrote recordings to. `cache` is the cache's own folder.
 */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

#include "common/base/paths.h"

/* `operation` is flock()'s: recorders share the lock, and pruning needs it alone. */
MUST_CHECK struct error *cache_ledger__lock(const char *cache, int operation, int *fd);

/* `copy` describes the file that holds the build whose ID is `hex`. */
MUST_CHECK struct error *cache_ledger__claim(const char *cache, const char *hex,
					     const struct stat *copy);
bool cache_ledger__owns(const char *cache, const char *hex, const struct stat *copy);
void cache_ledger__disown(const char *cache, const char *hex);

MUST_CHECK struct error *cache_ledger__add_folder(const char *cache, const char *folder);
void cache_ledger__list_folders(const char *cache, struct paths *folders);
