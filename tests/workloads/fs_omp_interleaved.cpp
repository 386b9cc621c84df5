// build: c++ -std=c++17 -O2 -g -fopenmp
// expect: false-sharing
// names: spawn_particles pos_x vel_x
// allow: true-sharing
// about: An OpenMP loop deals out array elements one at a time, so the cost is spread thinly over
// 512 lines of one allocation.

#include <cstdint>
#include <cstdio>
#include <new>

#include "workload.h"

constexpr int kCount = 2048;
constexpr int kSweeps = SCALED(120000);
#ifdef FIXED
constexpr int kChunk = kCount / 2;
#else
constexpr int kChunk = 1;
#endif

struct Particle {
	std::uint64_t pos_x;
	std::uint64_t vel_x;

	void advance()
	{
		vel_x += pos_x >> 60;
		pos_x += vel_x;
	}
};

static_assert(kCount * sizeof(Particle) == 512 * 64, "four elements on each of 512 lines");

__attribute__((noinline)) Particle *spawn_particles()
{
	auto *p = static_cast<Particle *>(
		::operator new(kCount * sizeof(Particle), std::align_val_t(4096)));
	for (int i = 0; i < kCount; i++)
		new (p + i) Particle{ i * 0x9e3779b97f4a7c15u, i + 1ull };
	return p;
}

int main()
{
	Particle *cloud = spawn_particles();

	// A static schedule gives a thread the same elements in every sweep, so no barrier is
	// needed.
#pragma omp parallel num_threads(2) firstprivate(cloud)
	for (int sweep = 0; sweep < kSweeps; sweep++) {
#pragma omp for schedule(static, kChunk) nowait
		for (int i = 0; i < kCount; i++)
			cloud[i].advance();
	}

	std::uint64_t sum = 0;
	for (int i = 0; i < kCount; i++)
		sum = sum * 31 + cloud[i].pos_x;
	::operator delete(cloud, std::align_val_t(4096));
	std::printf("checksum %llu\n", static_cast<unsigned long long>(sum));
}
