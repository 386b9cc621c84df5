// build: c++ -std=c++17 -O2 -g -pthread
// expect: false-sharing
// names: build_router shard_mask_ audited_
// about: One thread only reads a base-class field and the vtable pointer while another keeps
// bumping a counter that the derived class put on the same line.

#include <atomic>
#include <cinttypes>
#include <cstdio>
#include <memory>
#include <thread>

#include "workload.h"

constexpr std::uint32_t kLookups = SCALED(100000000);
constexpr std::uint32_t kAudits = SCALED(55000000);

class Router
{
      public:
	explicit Router(std::uint64_t mask) : shard_mask_(mask)
	{
	}
	virtual ~Router() = default;
	virtual std::uint64_t route(std::uint64_t key) const
	{
		return (key >> 40) & shard_mask_;
	}

      protected:
	std::uint64_t shard_mask_;
};

class alignas(128) CountingRouter : public Router
{
      public:
	using Router::Router;
	std::uint64_t route(std::uint64_t key) const override
	{
		return (key >> 32) & shard_mask_;
	}
	void note(std::uint64_t n)
	{
		audited_.fetch_add(n, std::memory_order_relaxed);
	}
	std::uint64_t total() const
	{
		return audited_.load();
	}

      private:
	APART std::atomic<std::uint64_t> audited_{ 0 };
};

#ifndef FIXED
static_assert(sizeof(Router) + sizeof(std::uint64_t) <= 64, "all members are on one line");
#endif

__attribute__((noinline)) std::unique_ptr<CountingRouter> build_router(std::uint64_t shards)
{
	return std::make_unique<CountingRouter>(shards - 1);
}

__attribute__((noinline)) std::uint64_t serve(const Router &router)
{
	std::uint64_t key = 1, sum = 0;
	for (std::uint32_t i = 0; i < kLookups; i++) {
		std::uint64_t shard = router.route(key);
		key = key * 6364136223846793005u + shard + 1;
		sum += shard;
	}
	return sum;
}

__attribute__((noinline)) void inspect(CountingRouter &router)
{
	for (std::uint32_t i = 0; i < kAudits; i++)
		router.note(1 + (i & 1));
}

int main()
{
	auto router = build_router(256);
	std::uint64_t sum = 0;
	std::thread reader([&] { sum = serve(*router); });
	std::thread writer([&] { inspect(*router); });
	reader.join();
	writer.join();
	std::printf("checksum %" PRIu64 "\n", sum * 31 + router->total());
}
