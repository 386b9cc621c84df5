// build: cc -O2 -g -fomit-frame-pointer -fno-optimize-sibling-calls
// Works at the bottom of a recursion whose frames together take 2 to 3 KiB of stack.
#include "busy.h"

enum {
	DEPTH = 10,
	FRAME_BYTES = 200,
};

static long counter;

static __attribute__((noinline)) void descend(int depth)
{
	volatile char frame[FRAME_BYTES];
	frame[0] = (char)depth;
	if (depth > 1)
		descend(depth - 1);
	else
		hammer(&counter, 5 * BUSY_MS);
	frame[1] = frame[0];
}

int main(void)
{
	printf("counter %p\n", (void *)&counter);
	descend(DEPTH);
	return 0;
}
