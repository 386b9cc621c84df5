// build: c++ -std=c++17 -O2 -g -pthread
// expect: false-sharing
// names: issued served
// about: The object straddles two lines, so its constant is off the busy one until aligning only
// `served` (-DADVISED) moves it there. The class has its own operator new.

#include <atomic>
#include <cinttypes>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <new>
#include <thread>

#if defined FIXED
#define FIRST alignas(128)
#define SECOND alignas(128)
#elif defined ADVISED
#define FIRST
#define SECOND alignas(128)
#else
#define FIRST
#define SECOND
#endif

struct Desk {
	volatile std::uint64_t windows = 4093;
	std::uint64_t spare = 0;
	FIRST std::atomic<std::uint64_t> issued{ 0 };
	SECOND std::atomic<std::uint64_t> served{ 0 };

	// Gives what malloc gives one time in four: a block that starts 48 bytes into a line.
	static void *operator new(std::size_t)
	{
		for (std::size_t size = sizeof(Desk);; size += 16)
			if (void *p = std::malloc(size);
			    reinterpret_cast<std::uintptr_t>(p) % 64 == 48)
				return p;
	}
	static void *operator new(std::size_t size, std::align_val_t to)
	{
		return std::aligned_alloc(std::size_t(to), size);
	}
};

__attribute__((noinline)) std::uint64_t draw(Desk &desk, std::atomic<std::uint64_t> &ticket)
{
	std::uint64_t sum = 0;
	for (int i = 0; i < 40000000; i++) {
		std::uint64_t number = ticket.fetch_add(1);
		sum += number % desk.windows;
	}
	return sum;
}

int main()
{
	Desk *desk = new Desk;
	std::uint64_t theirs = 0;
	std::thread other([desk, &theirs] { theirs = draw(*desk, desk->served); });
	std::uint64_t mine = draw(*desk, desk->issued);
	other.join();
	std::printf("checksum %" PRIu64 "\n", mine + theirs);
}
