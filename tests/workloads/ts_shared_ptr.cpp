// build: c++ -std=c++17 -O2 -g -pthread
// expect: true-sharing
// names: load_tariff _M_use_count
// about: Both threads pass one std::shared_ptr by value and fight over its reference count, while
// the object it points to is read-only and on other lines.

#include <cinttypes>
#include <cstdio>
#include <memory>
#include <thread>

#include "workload.h"

constexpr std::uint32_t kQuotes = SCALED(18000000);

// The alignment keeps the prices off the line of the control block that make_shared puts in front.
struct alignas(128) Tariff {
	std::uint32_t price[16];
};

__attribute__((noinline)) std::shared_ptr<const Tariff> load_tariff()
{
	auto t = std::make_shared<Tariff>();
	for (std::uint32_t i = 0; i < 16; i++)
		t->price[i] = 100 + 7 * i;
	return t;
}

__attribute__((noinline)) std::uint64_t quote(std::shared_ptr<const Tariff> tariff,
					      std::uint32_t zone)
{
	return tariff->price[zone % 16];
}

__attribute__((noinline)) std::uint64_t bill(std::shared_ptr<const Tariff> tariff,
					     std::uint32_t step)
{
	std::uint64_t sum = 0;
	for (std::uint32_t i = 0; i < kQuotes; i++)
		sum += quote(tariff, i * step);
	return sum;
}

int main()
{
	auto tariff = load_tariff();
	std::uint64_t x = 0, y = 0;
	std::thread a([&] { x = bill(tariff, 1); });
	std::thread b([&] { y = bill(tariff, 6); });
	a.join();
	b.join();
	std::printf("checksum %" PRIu64 "\n", x * 31 + y);
}
