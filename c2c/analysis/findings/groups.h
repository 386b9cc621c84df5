/* Gathers the contended lines of one object or one code site into one finding's worth. */
#pragma once

#include "c2c/analysis/judge/judge.h"

enum {
	MAX_FINDINGS = 50 /* of one metric */
};

struct group {
	VEC(const struct judged_line *) lines; /* costliest first */
	enum verdict verdict;
	enum basis basis; /* of most of its cost */
	struct support support;
	double thread_share; /* of the CPU time of the threads that use it; for transfers, of all */
	double contention_probability; /* the probability that it is contention, and large enough to
					  report */
	double probability;	       /* the same, and that the verdict is right */
	bool scattered;		       /* it adds up unrelated lines, each too small by itself */
};

struct groups {
	struct group *items; /* costliest first */
	size_t len;
	size_t capacity;
};

/* Leaves out those that are not even suspects. At most MAX_FINDINGS are more than that. */
struct groups groups__gather(const struct judged_lines *judged,
			     const struct recording_facts *facts);
void groups__exit(struct groups *groups);
