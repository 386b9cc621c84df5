/* Tells threads that run side by side from threads of which one sleeps while the other runs. */
#pragma once

#include "c2c/analysis/judge/presence.h"

/* Writes that had a rival's tick within half a period. All zeroes is an empty count. */
struct meetings {
	uint32_t all;
	uint32_t close;	   /* the tick came very soon before or after */
	uint32_t enclosed; /* the rival ran without a break from before the write until after it */
};

/* `presence` must hold the touches. */
void meetings__add(struct meetings *meetings, const struct presence *presence,
		   const struct touches *touches);

/* Whether the threads met only as one woke the other. */
bool meetings__are_handovers(const struct meetings *meetings);
