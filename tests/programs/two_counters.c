// build: cc -O2 -g
/* Spends its time alike on a global counter and on one in the heap. */
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

atomic_long counter;
atomic_long *heap_counter;

int main(void)
{
	heap_counter = calloc(1, sizeof(*heap_counter));
	while (heap_counter && clock() < CLOCKS_PER_SEC / 3) {
		for (int i = 0; i < 100000; i++)
			counter++;
		for (int i = 0; i < 100000; i++)
			++*heap_counter;
	}
	return 0;
}
