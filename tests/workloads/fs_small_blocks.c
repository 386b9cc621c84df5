// build: cc -O2 -g -pthread
// expect: false-sharing
// names: cursor_new position
// about: Two small blocks from malloc, one for each thread, land on the same line.

#include <stdatomic.h>

#include "workload.h"

#define STEPS SCALED(40000000U)
#define CANDIDATES 16

struct cursor {
	APART _Atomic uint64_t position;
};

static struct cursor *cursors[2];

static __attribute__((noinline)) struct cursor *cursor_new(void)
{
	struct cursor *cursor = aligned_alloc(_Alignof(struct cursor), sizeof(*cursor));
	if (!cursor)
		exit(1);
	cursor->position = 0;
	return cursor;
}

static void *advance(void *number)
{
	struct cursor *cursor = cursors[*(int *)number];
	for (uint32_t i = 0; i < STEPS; i++)
		atomic_fetch_add_explicit(&cursor->position, 2, memory_order_relaxed);
	return NULL;
}

int main(void)
{
	/* Every other pair of consecutive blocks shares a line. */
	cursors[1] = cursor_new();
	for (int i = 0; i < CANDIDATES; i++) {
		cursors[0] = cursors[1];
		cursors[1] = cursor_new();
		if ((uintptr_t)cursors[0] / 64 == (uintptr_t)cursors[1] / 64)
			break;
	}
	run_threads(2, advance);
}
