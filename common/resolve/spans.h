/*
 * Disjoint address ranges, each leading to a map. A copy costs nothing and a change O(log n), so
 * neither many maps nor many forks make a recording slow. NULL is the empty set.
 */
#pragma once

#include <stdint.h>

#include "common/base/vec.h"

struct mapping;
struct spans;

struct span {
	uint64_t start;
	uint64_t end;
	struct mapping *mapping;
};

struct span_list {
	struct span *items;
	size_t len;
	size_t capacity;
};

struct spans *spans__copy(struct spans *spans);
void spans__free(struct spans *spans);

/* Adds `span` in place of whatever it covers, and holds a reference to its mapping. */
void spans__put(struct spans **spans, struct span span);

/* The last span that starts at or below `vaddr`, or NULL. Valid until the next change. */
const struct span *spans__floor(const struct spans *spans, uint64_t vaddr);

/* Appends the parts that lie in [start, end), in order. */
void spans__collect(const struct spans *spans, uint64_t start, uint64_t end,
		    struct span_list *list);
