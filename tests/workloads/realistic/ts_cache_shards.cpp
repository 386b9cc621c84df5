// build: c++ -std=c++17 -O2 -g -pthread
// expect: true-sharing
// names: make_shards guard_
// about: Sixteen unaligned cache shards, each with a mutex, usage counts and a table header; both
// threads visit all shards and touch everything under the lock. FIXED regroups and aligns the
// members.

#include <atomic>
#include <cinttypes>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "dict.h"

constexpr uint64_t OPS = 4000000;
constexpr int WORK = 64;

#ifdef FIXED
#define APART alignas(64)
#else
#define APART
#endif

class Shard
{
      public:
	NOINLINE uint64_t lookup(uint64_t key)
	{
		std::lock_guard<std::mutex> hold(guard_);
		uint64_t value = dict_find(buckets_, key & (length_ - 1));
		usage_ += value & 63;
		if (usage_ > capacity_)
			usage_ = 0, elements_++;
		return value;
	}
	void attach(dict_node **buckets)
	{
		buckets_ = buckets;
	}

      private:
#ifdef FIXED
	APART size_t capacity_ = 4096;
	dict_node **buckets_;
	uint32_t length_ = DICT_KEYS;
	char history_[72];
	APART uint32_t elements_ = 0;
	size_t usage_ = 0;
	std::mutex guard_;
#else
	size_t capacity_ = 4096;
	size_t usage_ = 0;
	std::mutex guard_;
	char history_[72];
	uint32_t length_ = DICT_KEYS;
	uint32_t elements_ = 0;
	dict_node **buckets_;
#endif
};

NOINLINE Shard *make_shards(int count)
{
	Shard *shards = new Shard[count];
	dict_node **buckets = dict_build();
	for (int i = 0; i < count; i++)
		shards[i].attach(buckets);
	return shards;
}

int main()
{
	Shard *shards = make_shards(16);
	uint64_t sums[2];
	auto run = [&sums, shards](int id) {
		uint64_t sum = 0;
		for (uint64_t i = 0; i < OPS; i++) {
			uint64_t h = hash_request(i * 2 + id, WORK);
			sum += shards[h >> 20 & 15].lookup(h);
		}
		sums[id] = sum;
	};
	std::thread a(run, 0), b(run, 1);
	a.join(), b.join();
	std::printf("checksum %" PRIu64 "\n", sums[0] * 31 + sums[1]);
}
