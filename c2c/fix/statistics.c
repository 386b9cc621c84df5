#include "c2c/fix/statistics.h"

#include <math.h>
#include <string.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"

#define TAIL 0.025

static int compare_doubles(const void *a, const void *b)
{
	return COMPARE(*(const double *)a, *(const double *)b);
}

/* How many values may be dropped at each end. The number below the true median is binomial. */
static size_t count_outside(size_t count)
{
	double chance = pow(0.5, (double)count);
	double total = chance;
	for (size_t dropped = 0;; dropped++) {
		chance *= (double)(count - dropped) / (double)(dropped + 1);
		total += chance;
		if (total > TAIL)
			return dropped;
	}
}

struct interval interval__of_median(const double *values, size_t count)
{
	if (count < FEWEST_PAIRS)
		return (struct interval){ 0 };
	AUTO_FREE double *sorted = xreallocarray(NULL, count, sizeof(*sorted));
	memcpy(sorted, values, count * sizeof(*sorted));
	qsort(sorted, count, sizeof(*sorted), compare_doubles);
	size_t outside = count_outside(count);
	return (struct interval){ .is_known = true,
				  .median = sqrt(sorted[(count - 1) / 2] * sorted[count / 2]),
				  .low = sorted[outside],
				  .high = sorted[count - 1 - outside] };
}
