/* A sorted set of CPU, node or thread numbers; all zeroes is an empty set. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/base/error.h"

/* Laid out as a vector, so vec__for_each() walks it. */
struct idset {
	int32_t *items;
	size_t len;
	size_t capacity;
};

void idset__exit(struct idset *set);

#define AUTO_IDSET CLEANUP(idset__exit) struct idset

void idset__add(struct idset *set, int32_t id);
bool idset__contains(const struct idset *set, int32_t id);

/* Adds the members of a list such as "0-3,8", which may be empty. None may exceed `max`. */
MUST_CHECK struct error *idset__parse(struct idset *set, const char *list, int32_t max);

/* Sorted numbers as such a list. The caller frees it. */
char *idset__format(const int32_t *ids, size_t len);
