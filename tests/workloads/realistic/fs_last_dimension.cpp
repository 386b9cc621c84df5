// build: c++ -std=c++17 -O2 -g -fopenmp
// expect: false-sharing
// names: make_scores
// avoid: block-loop
// about: Per-thread sums live in nested vectors whose innermost index is the thread, so every grid
// point has a 16-byte block that both threads write. FIXED makes the thread the outer index.

#include <cmath>
#include <cstdint>
#include <cstdio>
#include <omp.h>
#include <vector>

constexpr long OPS = 30000000;
constexpr int WORK = 8, kGrid = 48, kThreads = 2;
using Table = std::vector<std::vector<double>>;

#ifdef FIXED
__attribute__((noinline)) Table make_scores()
{
	return Table(kThreads, std::vector<double>(kGrid + 32));
}
static double &score(Table &t, int point, int thread)
{
	return t[thread][point];
}
#else
__attribute__((noinline)) Table make_scores()
{
	return Table(kGrid, std::vector<double>(kThreads));
}
static double &score(Table &t, int point, int thread)
{
	return t[point][thread];
}
#endif

__attribute__((noinline)) double misfit(const double *observed, const double *model)
{
	double sum = 0;
	for (int band = 0; band < WORK; band++)
		sum += (observed[band] - model[band]) * (observed[band] - model[band]) /
		       (1 + model[band]);
	return sum;
}

int main()
{
	std::vector<double> library(4096 + WORK), observed(WORK, 0.4);
	for (size_t i = 0; i < library.size(); i++)
		library[i] = i % 97 / 97.0;
	Table scores = make_scores();
#pragma omp parallel for num_threads(kThreads) schedule(static)
	for (long i = 0; i < OPS * kThreads; i++) {
		uint64_t model = i * 0x9e3779b97f4a7c15u;
		score(scores, (model >> 20) % kGrid, omp_get_thread_num()) +=
			std::exp(-0.5 * misfit(observed.data(), &library[model >> 52]));
	}
	double total = 0;
	for (int point = 0; point < kGrid; point++)
		total += score(scores, point, 0) + score(scores, point, 1);
	std::printf("checksum %.6g\n", total);
}
