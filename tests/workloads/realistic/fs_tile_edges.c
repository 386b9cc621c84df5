// build: cc -O3 -g -pthread
// expect: false-sharing
// names: make_grid
// about: Two threads sweep a matrix in alternate tiles, each 128 bytes wide. The matrix starts 16
// bytes into a line, as a large malloc does, so every tile row shares its first and last line with
// the other thread. Aligning the matrix is the fix.

#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef FIXED
#define SKEW 0
#else
#define SKEW 2
#endif

#define SIDE 1024
#define DEPTH 16
#define TILE 16
#define SWEEPS (3000000000u / SIDE / SIDE / DEPTH)

static double *grid;
static pthread_barrier_t swept;

static __attribute__((noinline)) double *make_grid(void)
{
	double *cells = aligned_alloc(128, (SIDE * SIDE + TILE) * sizeof *cells);
	if (!cells)
		exit(1);
	for (int i = 0; i < SIDE * SIDE + TILE; i++)
		cells[i] = 1;
	return cells + SKEW;
}

static __attribute__((noinline)) void blend(double *row, const double *with, double weight,
					    int width)
{
	for (int i = 0; i < width; i++)
		row[i] += weight * with[i];
}

static void *sweep(void *arg)
{
	double ramp[DEPTH][TILE];
	volatile int width = TILE;
	for (int i = 0; i < DEPTH * TILE; i++)
		ramp[i / TILE][i % TILE] = i;
	for (unsigned n = 0; n < SWEEPS; n++) {
		for (int top = 0; top < SIDE; top += TILE)
			for (int left = (uintptr_t)arg * TILE; left < SIDE; left += 2 * TILE)
				for (int pass = 0; pass < DEPTH; pass++)
					for (int row = top; row < top + TILE; row++)
						blend(&grid[row * SIDE + left], ramp[pass], 0.5,
						      width);
		pthread_barrier_wait(&swept);
	}
	return NULL;
}

int main(void)
{
	pthread_t t[2];
	grid = make_grid();
	pthread_barrier_init(&swept, NULL, 2);
	for (uintptr_t i = 0; i < 2; i++)
		if (pthread_create(&t[i], NULL, sweep, (void *)i))
			return 1;
	for (int i = 0; i < 2; i++)
		pthread_join(t[i], NULL);
	printf("checksum %.0f\n", grid[SIDE * SIDE / 2 + 5]);
	return 0;
}
