/* Which NUMA node holds each sampled page, asked again now and then in case the page migrates. */
#pragma once

#include "common/record/pipeline/context.h"

/* All zeroes knows no page. */
struct pages {
	struct hashmap known;
	uint64_t budget_spent_ns; /* queries are paid for up to this time */
};

void pages__exit(struct pages *pages);

/* Sends EVENT_PAGE_NODE if the page at the sample's address is new, or has moved. */
void pages__note(struct pages *pages, const struct record_context *context,
		 const struct sample *sample, const struct process *process);
