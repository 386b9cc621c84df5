/* A median with its interval, assuming nothing about how the values are spread. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum {
	/* With fewer, even the smallest and the largest do not hold the median 95 times in 100. */
	FEWEST_PAIRS = 6
};

struct interval {
	bool is_known;
	double median;
	double low;
	double high;
};

/* The sign test's interval, of at least 95%. It is not known for too few values. */
struct interval interval__of_median(const double *values, size_t count);
