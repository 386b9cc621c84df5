// build: cc -O2 -g -pthread
// expect: false-sharing
// names: dart_boards thrown in_circle
// about: Workers accumulate into neighbouring elements of an array that lives in the stack frame of
// a sleeping main thread.

#include <pthread.h>
#include <stdint.h>
#include <stdio.h>

#include "workload.h"

#define WORKERS 2
#define DARTS SCALED(130000000u)

struct score {
	APART uint64_t seed;
	volatile uint64_t thrown;
	volatile uint64_t in_circle;
};

#ifndef FIXED
_Static_assert(WORKERS * sizeof(struct score) <= 64, "all elements are on one line");
#endif

static void *play(void *arg)
{
	struct score *s = arg;
	uint64_t r = s->seed;
	for (uint32_t i = 0; i < DARTS; i++) {
		r = r * 2862933555777941757u + 3;
		uint64_t x = r >> 48, y = (r >> 32) & 0xffff;
		s->thrown++;
		s->in_circle += x * x + y * y < 1ull << 32;
	}
	return NULL;
}

int main(void)
{
	_Alignas(128) struct score dart_boards[WORKERS] = { { .seed = 5 }, { .seed = 6 } };
	pthread_t t[WORKERS];
	uint64_t sum = 0;
	for (int i = 0; i < WORKERS; i++)
		if (pthread_create(&t[i], NULL, play, &dart_boards[i]))
			return 1;
	for (int i = 0; i < WORKERS; i++) {
		pthread_join(t[i], NULL);
		sum = sum * 31 + dart_boards[i].thrown + dart_boards[i].in_circle;
	}
	printf("checksum %llu\n", (unsigned long long)sum);
	return 0;
}
