// build: cc -O2 -g -fopenmp
// Two threads count into neighbouring bins, in phases that one alone ends sooner than a probe can
// come. Between phases, the first thread empties the bins of both.
#include <omp.h>

#include "busy.h"

enum {
	NR_BINS = 3,
	STEPS = 10000,
	RUN_MS = 700,
};

static _Alignas(64) volatile int bins[2][8];

int main(void)
{
	long total = 0;
	while (cpu_time_ms() < RUN_MS) {
#pragma omp parallel num_threads(2)
		{
			volatile int *own = bins[omp_get_thread_num()];
			for (int i = 0; i < STEPS; i++)
				own[i % NR_BINS]++;
		}
		for (int i = 0; i < 2 * NR_BINS; i++) {
			total += bins[i % 2][i / 2];
			bins[i % 2][i / 2] = 0;
		}
	}
	CHECK(total % STEPS == 0);
}
