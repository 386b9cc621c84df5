// build: cc -O2 -g -pthread
// expect: false-sharing
// names: grid
// about: Each thread updates its own column of a row-major matrix, so every row is contended a
// little.

#include <stdatomic.h>

#include "workload.h"

#define ROWS 128
#define SWEEPS SCALED(400000U)
#ifdef FIXED
#define COLUMN_GAP 16
#else
#define COLUMN_GAP 1
#endif

static _Alignas(128) _Atomic uint64_t grid[ROWS][8 * COLUMN_GAP];

static void *relax(void *number)
{
	int column = *(int *)number * COLUMN_GAP;
	for (uint32_t sweep = 0; sweep < SWEEPS; sweep++)
		for (int row = 0; row < ROWS; row++)
			atomic_fetch_add_explicit(&grid[row][column], 1, memory_order_relaxed);
	return NULL;
}

int main(void)
{
	run_threads(2, relax);
}
