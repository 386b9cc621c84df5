/* What an event of any engine must sample for -g and --call-graph. */
#pragma once

#include "common/record/engines/plan.h"

/* Call once the attr says whether it excludes the kernel. */
void call_chains__request(const struct sampling_options *options, enum arch arch,
			  struct perf_event_attr *attr);
