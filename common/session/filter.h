/* The samples that the user has asked for. */
#pragma once

#include "common/base/idset.h"
#include "common/event/sample.h"

/* Empty sets and a zero end select everything. */
struct sample_filter {
	struct idset pids;
	struct idset tids;
	struct idset cpus;
	uint64_t start_ns;
	uint64_t end_ns;
};

bool sample_filter__is_set(const struct sample_filter *filter);
bool sample_filter__passes(const struct sample_filter *filter, const struct sample *sample);
