// build: cc -O2 -g -pthread
// expect: clean
// names:
// about: Each thread walks its half of many page-aligned columns in lockstep, so they evict each
// other from one cache set; FIXED staggers the columns. No written line is shared.

#include <pthread.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "request.h"

#define OPS 500
#define COLUMNS 24
#define ROWS 16384

static float *columns[COLUMNS], *weights;

static __attribute__((noinline)) float relax_row(size_t row)
{
	float carry = weights[row % 1024];
	for (int c = 0; c < COLUMNS; c++)
		columns[c][row] = columns[c][row] * 0.5f + carry;
	return columns[row % COLUMNS][row];
}

static void *worker(void *arg)
{
	size_t first = (uintptr_t)arg * ROWS / 2;
	double sum = 0;
	for (int pass = 0; pass < OPS; pass++)
		for (size_t row = first; row < first + ROWS / 2; row++)
			sum += relax_row(row) + hash_request(row + pass, 96) % 3;
	return (void *)(uintptr_t)sum;
}

int main(void)
{
	weights = malloc(1024 * sizeof *weights);
	for (int i = 0; i < 1024; i++)
		weights[i] = 1 + i % 7;
	for (int c = 0; c < COLUMNS; c++) {
		columns[c] = memset(aligned_alloc(4096, ROWS * sizeof(float) + 4096), 0,
				    ROWS * sizeof(float) + 4096);
#ifdef FIXED
		columns[c] += c * 32;
#endif
	}
	pthread_t threads[2];
	uintptr_t sum = 0;
	for (uintptr_t i = 0; i < 2; i++)
		if (pthread_create(&threads[i], NULL, worker, (void *)i))
			return 1;
	for (int i = 0; i < 2; i++) {
		void *result;
		pthread_join(threads[i], &result);
		sum = sum * 31 + (uintptr_t)result;
	}
	printf("checksum %llu\n", (unsigned long long)sum);
}
