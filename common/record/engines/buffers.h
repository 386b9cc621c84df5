/* Shares the memory that may be locked between each CPU's ring and its AUX area. */
#pragma once

#include "common/record/engines/planner.h"

/* Keeps the sizes that the options give. Fails if even the smallest others do not fit. */
MUST_CHECK struct error *buffers__fit(const struct planner *planner, struct buffer_sizes *sizes);
