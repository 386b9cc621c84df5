/*
 * Who slows whom. No sample says which write caused a miss, so a victim's cost is divided among the
 * line's other writers by how often each was seen.
 */
#pragma once

#include "c2c/analysis/findings/builder.h"

/* For a finding that has been named. */
void conflicts__pair(const struct builder *builder, struct finding *finding);

/* Fills in the report's thread traffic, among its busiest threads, from its findings. */
void conflicts__sum_by_thread(const struct builder *builder);
