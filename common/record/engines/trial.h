/*
 * A hypervisor may accept precise events and deliver nothing, and a CPU may deliver data sources
 * that we cannot decode. So only samples prove an engine.
 */
#pragma once

#include "common/record/engines/planner.h"

/* What a sample shows. Each is worth more than those before it. */
enum evidence {
	EVIDENCE_NONE,
	EVIDENCE_ADDRESS,
	EVIDENCE_LEVEL,	   /* where the access was served */
	EVIDENCE_TRANSFER, /* that it was served by another core's cache */
};

struct trial_result {
	enum evidence best;
	bool contended; /* another core wrote the sampled lines, so there were transfers to see */
};

/*
 * Samples loops of its own with the planned events, until it has the evidence `wanted` or gives up.
 * Fails unless some sample has a data address.
 */
MUST_CHECK struct error *trial__run(const struct planner *planner, enum evidence wanted,
				    struct trial_result *result);
