/* How much of the time on a line goes to waiting for it, by what the probes saw. */
#pragma once

#include "c2c/analysis/judge/pool.h"

/* The probes of each instruction, on all lines. */
struct site_probes {
	struct hashmap by_ip;
};

struct site_probes site_probes__count(const struct line_set *set,
				      const struct recording_facts *facts);
void site_probes__exit(struct site_probes *sites);

/* How many of the reads of the access's probe found that the line had moved; 0 without a probe. */
unsigned int moves__count(const struct access *access, const struct site_probes *sites,
			  const struct recording_facts *facts);

struct measured_cost {
	float cost;
	float unseen_cost; /* on lines like this one, which no probe happened to catch */
};

/* By access. */
struct measured_cost *moves__weigh(const struct pool *pool, const struct site_probes *sites,
				   const struct recording_facts *facts);

/*
 * If most of the line's moves were too fast to count, the largest share of any one instruction's
 * probes that saw a move. Otherwise 1.
 */
double moves__burst_share(const struct line *line, const struct site_probes *sites,
			  const struct recording_facts *facts);
