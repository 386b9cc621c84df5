/* Interned strings: equal contents give equal pointers. All zeroes is an empty pool. */
#pragma once

#include "common/base/arena.h"
#include "common/base/hashmap.h"

struct strpool {
	struct arena arena;
	struct hashmap index;
};

void strpool__exit(struct strpool *pool);

/* The result lives as long as the pool. */
const char *strpool__intern(struct strpool *pool, const char *text);

/* The same for a name from a recording or a binary, made safe to show. NULL gives NULL. */
const char *strpool__intern_name(struct strpool *pool, const char *name);
