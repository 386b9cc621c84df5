/* True or false sharing, for each access: whether it needs the bytes that its rivals write. */
#pragma once

#include "c2c/analysis/judge/pool.h"

struct sharing {
	float certainty; /* that `same_bytes` is right; 0 if no rival's write was seen */
	bool same_bytes;
	bool in_turn;	 /* several threads write these bytes, but never at the same time */
	bool incidental; /* too rare to be part of the line's story */
};

/* By access. */
struct sharing *sharing__judge(const struct pool *pool, const struct recording_facts *facts);
