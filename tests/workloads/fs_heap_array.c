// build: cc -O2 -g -pthread
// expect: false-sharing
// names: alloc_scan_states rows_seen key_total
// about: Each worker updates its own 24-byte element of one heap array, and the function that
// allocated the array is inlined.

#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "workload.h"

#define WORKERS 2
#define ROWS SCALED(150000000u)

struct scan_state {
	APART uint64_t seed;
	volatile uint64_t rows_seen;
	volatile uint64_t key_total;
};

#ifndef FIXED
_Static_assert(WORKERS * sizeof(struct scan_state) <= 64, "all elements are on one line");
#endif

static inline __attribute__((always_inline)) struct scan_state *alloc_scan_states(size_t n)
{
	size_t size = (n * sizeof(struct scan_state) + 127) / 128 * 128;
	struct scan_state *s = aligned_alloc(128, size);
	if (!s)
		exit(1);
	memset(s, 0, size);
	return s;
}

static void *scan_partition(void *arg)
{
	struct scan_state *s = arg;
	uint64_t key = s->seed;
	for (uint32_t i = 0; i < ROWS; i++) {
		key = key * 6364136223846793005u + 1;
		s->rows_seen++;
		s->key_total += key >> 48;
	}
	return NULL;
}

int main(void)
{
	struct scan_state *states = alloc_scan_states(WORKERS);
	pthread_t t[WORKERS];
	uint64_t sum = 0;
	for (int i = 0; i < WORKERS; i++) {
		states[i].seed = 17 + i;
		if (pthread_create(&t[i], NULL, scan_partition, &states[i]))
			return 1;
	}
	for (int i = 0; i < WORKERS; i++) {
		pthread_join(t[i], NULL);
		sum = sum * 31 + states[i].rows_seen + states[i].key_total;
	}
	free(states);
	printf("checksum %llu\n", (unsigned long long)sum);
	return 0;
}
