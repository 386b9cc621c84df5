/*
 * Whether threads use a line at the same moment, by the times of their ticks and watchpoint hits.
 * It is for what probes cannot see, and for recordings that have none.
 */
#pragma once

#include "c2c/analysis/judge/moves.h"

enum turn {
	TURN_SHORT,
	TURN_USUAL,
	NR_TURNS,
};

/* Of all pairs of ticks within a few periods, the share that each length of turn rules out. */
struct contrast {
	double shares[NR_TURNS];
	double left_by_waiting; /* the part of those shares that remains where rivals wait */
	double instant_share; /* of the pairs, those too close for a pause to have had any effect */
	double horizon_ticks; /* that a running thread has within those few periods */
};

struct contrast coincidence__contrast(const struct recording_facts *facts);

struct coincidence {
	double log_odds;      /* that the line is in simultaneous use, with the prior */
	double crowding;      /* the part of that from its being too full for turns */
	double against_clock; /* the log odds against turns by the clock, which ignore a pause */
	double rivals;	/* writing the line at a tick, on average, if they ignore each other */
	uint32_t pairs; /* of ticks that turns would hardly explain */
	uint32_t hits;	/* of watchpoints, likewise */

	bool hidden_writer; /* only watchpoints saw how busy it is */
};

/* By line. */
struct coincidence *coincidence__judge(const struct pool *pool, struct contrast contrast,
				       const struct site_probes *sites,
				       const struct recording_facts *facts);
