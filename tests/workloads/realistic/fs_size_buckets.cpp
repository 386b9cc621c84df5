// build: c++ -std=c++17 -O2 -g -pthread
// expect: false-sharing
// names: bucket_storage Bucket
// about: A small-block allocator builds its size buckets, each a spin lock and a free list, by
// placement new in raw static storage; the threads use neighbouring sizes.

#include <atomic>
#include <cinttypes>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "request.h"

constexpr uint64_t OPS = 4500000;
constexpr int WORK = 64;

#ifdef FIXED
#define APART alignas(128)
#else
#define APART
#endif

class APART Bucket
{
      public:
	explicit Bucket(uint32_t size) : block_size_(size)
	{
	}
	void *take()
	{
		lock();
		if (!free_chain_)
			refill();
		void *block = free_chain_;
		if (!block)
			std::abort();
		free_chain_ = *static_cast<void **>(block);
		live_blocks_++;
		busy_.store(false, std::memory_order_release);
		return block;
	}
	void put(void *block)
	{
		lock();
		*static_cast<void **>(block) = free_chain_;
		free_chain_ = block;
		live_blocks_--;
		busy_.store(false, std::memory_order_release);
	}

      private:
	void lock()
	{
		while (busy_.exchange(true, std::memory_order_acquire))
			std::this_thread::yield();
	}
	NOINLINE void refill()
	{
		char *page = static_cast<char *>(std::aligned_alloc(4096, 65536));
		for (size_t at = 0; at + block_size_ <= 65536; at += block_size_)
			*reinterpret_cast<void **>(page + at) = free_chain_,
							  free_chain_ = page + at;
	}
	void *free_chain_ = nullptr;
	uint64_t live_blocks_ = 0;
	uint32_t block_size_;
	std::atomic<bool> busy_{ false };
};

alignas(128) static uint64_t bucket_storage[16 * sizeof(Bucket) / sizeof(uint64_t)];
alignas(128) static Bucket *buckets;

NOINLINE void *small_alloc(size_t size)
{
	return buckets[(size - 1) / 16].take();
}
NOINLINE void small_free(void *p, size_t size)
{
	buckets[(size - 1) / 16].put(p);
}

int main()
{
	buckets = reinterpret_cast<Bucket *>(bucket_storage);
	for (uint32_t i = 0; i < 16; i++)
		new (buckets + i) Bucket(16 * (i + 1));
	uint64_t sums[2];
	auto run = [&sums](int id) {
		const size_t size = 16 + 16 * id;
		void *live[32] = {};
		uint64_t sum = 0;
		for (uint64_t i = 0; i < OPS; i++) {
			uint64_t h = hash_request(i * 2 + id, WORK);
			void *&place = live[h % 32];
			if (place)
				sum += *static_cast<uint64_t *>(place), small_free(place, size);
			std::memcpy(place = small_alloc(size), &h, sizeof h);
		}
		sums[id] = sum;
	};
	std::thread a(run, 0), b(run, 1);
	a.join(), b.join();
	std::printf("checksum %" PRIu64 "\n", sums[0] * 31 + sums[1]);
}
