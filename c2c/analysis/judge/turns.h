/* Recognises lines that threads pass to each other faster than they are sampled. */
#pragma once

#include "c2c/analysis/judge/presence.h"
#include "common/base/hashmap.h"

/* Shared lines, in families of those that are used alike. All zeroes is an empty set. */
struct turns {
	VEC(struct family) families;
	struct hashmap index;
};

/* What the lines of a family have in common. */
struct family_key {
	uint64_t object;
	uint64_t function;
};

void turns__exit(struct turns *turns);
void turns__add(struct turns *turns, struct family_key key, const struct line *line, double cost);

/* Whether the family is used in turns. Call it after the last addition. Overwrites `presence`. */
bool turns__explain(struct turns *turns, struct family_key key, struct presence *presence);
