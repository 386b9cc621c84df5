/* The evidence on which types lie where in one region. */
#pragma once

#include "c2c/analysis/naming/attribution.h"
#include "c2c/analysis/naming/namer.h"

enum candidate_flag {
	CANDIDATE_ALLOCATION = 1 << 0,
	CANDIDATE_INDEXED = 1 << 1,
	CANDIDATE_OWN = 1 << 2,
	/* The access was outside the type, which only an array of it explains. */
	CANDIDATE_NEEDS_ARRAY = 1 << 3,
	/* The pointer led into an array inside the type, so its start is only supposed. */
	CANDIDATE_SUPPOSED = 1 << 4,
	CANDIDATE_DOUBTS = CANDIDATE_NEEDS_ARRAY | CANDIDATE_SUPPOSED,
};

/* A claim, by an access or by the allocation, that a type starts at an offset. */
struct type_candidate {
	const struct type *type;
	uint64_t offset;
	unsigned flags;
};

struct placer {
	struct namer *namer;
	struct typed_region *typed;
	uint64_t size;			       /* of the region, or 0 */
	VEC(struct type_candidate) candidates; /* largest first */
};

/* Asks the allocation and each access. `budget` is that of namer__find_pointees(). */
void placer__gather_candidates(struct placer *placer, size_t *budget);

/* Whether every access to the region could be meant for a `type` at `start`. */
bool placer__explains_refs(const struct placer *placer, const struct type *type, uint64_t start);
