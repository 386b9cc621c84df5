// build: c++ -std=c++17 -O2 -g -fopenmp
// expect: clean
// names:
// about: Two OpenMP threads stream over their own halves of one large vector, missing the cache
// constantly and meeting on at most one boundary line.

#include <cstdint>
#include <cstdio>
#include <vector>

#include "workload.h"

constexpr long kCells = 12 << 20;
constexpr int kPasses = SCALED(80) + 1;

int main()
{
	std::vector<std::uint64_t> field(kCells);
	std::uint64_t *cell = field.data();

	// A static schedule gives a thread the same half in every pass, so no barrier is needed.
#pragma omp parallel num_threads(2) firstprivate(cell)
	for (int pass = 0; pass < kPasses; pass++) {
#pragma omp for schedule(static) nowait
		for (long i = 0; i < kCells; i++)
			cell[i] = cell[i] * 5 + i;
	}

	std::uint64_t sum = 0;
	for (long i = 0; i < kCells; i += 61)
		sum = sum * 31 + cell[i];
	std::printf("checksum %llu\n", static_cast<unsigned long long>(sum));
}
