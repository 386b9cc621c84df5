/* Built several times into namesakes.c's program, each time with another ENTRY. */
#include <stdatomic.h>
#include <stdlib.h>

static _Alignas(128) atomic_long counters[16];

static void allocate(atomic_long **block)
{
	*block = aligned_alloc(128, 128);
}

void ENTRY(int on_heap, atomic_long **result)
{
	*result = counters;
	if (on_heap)
		allocate(result);
}
