/* Keeps accesses in the order of their arrival, and hands them out by cacheline. */
#pragma once

#include "c2c/analysis/access.h"

/* All zeroes is an empty store. */
struct line_store {
	VEC(struct access) accesses;
	VEC(struct line) lines; /* without their accesses */
	struct probes probes;
	struct hashmap index;
	/* The latest accesses get their lines in one go, so that the index's cache misses overlap.
	 */
	struct line waiting[32];
	size_t nr_waiting;
};

/* What a store held, with the accesses of each line side by side. */
struct line_set {
	SPAN(struct line) lines;
	SPAN(struct access) accesses;
	struct probes probes;
};

void line_store__exit(struct line_store *store);

struct line_store line_store__copy(struct line_store *store);

/* `key` is that of the line's first byte. */
void line_store__add(struct line_store *store, struct memory_key key, const struct place *data,
		     const struct access *access);

/* Gives the probe to the access at that index. */
void line_store__add_probe(struct line_store *store, size_t index,
			   const struct probe_payload *probe);

/* Forgets the accesses whose time `keep` rejects, and the lines that are then empty. */
void line_store__prune(struct line_store *store, bool (*keep)(void *ctx, uint64_t time_ns),
		       void *ctx);

/* Takes all that the store holds, and leaves it empty. */
void line_set__init(struct line_set *set, struct line_store *store);
void line_set__exit(struct line_set *set);
