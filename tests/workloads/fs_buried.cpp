// build: c++ -std=c++17 -O2 -g -pthread
// expect: false-sharing
// names: make_histogram
// about: Workers spend about four fifths of the run sorting and indexing private data and the rest
// counting into interleaved columns of a std::vector of std::atomic.

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstdio>
#include <thread>
#include <unordered_map>
#include <vector>

#include "workload.h"

constexpr int kWorkers = 2;
constexpr int kBatches = 3;
constexpr int kBins = 32;
constexpr std::size_t kKeys = SCALED(1400000);
constexpr std::size_t kSampled = SCALED(1250000);

using Counters = std::vector<std::atomic<std::uint64_t>>;

// Every counter has one owner; only the order of the counters differs between the twins.
static std::size_t slot(int worker, unsigned bin)
{
#ifdef FIXED
	return worker * (kBins + 32) + bin;
#else
	return bin * kWorkers + worker;
#endif
}

__attribute__((noinline)) Counters make_histogram()
{
	return Counters(kWorkers * (kBins + 32));
}

// Nobody sleeps here: a thread that had to be woken could miss the whole of the short phase that
// follows.
class alignas(128) StartLine
{
      public:
	void wait(int round)
	{
		arrived_++;
		while (arrived_ < (round + 1) * kWorkers)
			std::this_thread::yield();
	}

      private:
	std::atomic<int> arrived_{ 0 };
};

class Indexer
{
      public:
	explicit Indexer(int id) : id_(id), state_(id + 1), keys_(kKeys)
	{
	}

	__attribute__((noinline)) void load_and_sort()
	{
		for (auto &k : keys_) {
			state_ = state_ * 6364136223846793005u + 1;
			k = state_ >> 32;
		}
		std::sort(keys_.begin(), keys_.end());
	}

	__attribute__((noinline)) std::uint64_t index() const
	{
		std::unordered_map<std::uint32_t, std::uint32_t> repeats;
		for (auto k : keys_)
			repeats[k & 0xffff]++;
		return repeats.size() + repeats[7] + keys_[kKeys / 2];
	}

	__attribute__((noinline)) void count_digits(std::atomic<std::uint64_t> *counters) const
	{
		const int id = id_;
		const std::uint32_t *key = keys_.data();
		for (std::size_t i = 0; i < kSampled; i++)
			for (int shift = 0; shift < 10; shift += 5)
				counters[slot(id, (key[i] >> shift) % kBins)].fetch_add(
					1, std::memory_order_relaxed);
	}

      private:
	int id_;
	std::uint64_t state_;
	std::vector<std::uint32_t> keys_;
};

int main()
{
	Counters counters = make_histogram();
	std::uint64_t results[kWorkers] = {};
	StartLine sorted;

	std::vector<std::thread> pool;
	for (int w = 0; w < kWorkers; w++)
		pool.emplace_back([&, w] {
			Indexer indexer(w);
			for (int b = 0; b < kBatches; b++) {
				indexer.load_and_sort();
				results[w] += indexer.index();
				sorted.wait(b);
				indexer.count_digits(counters.data());
			}
		});
	for (auto &t : pool)
		t.join();

	std::uint64_t sum = 0;
	for (int w = 0; w < kWorkers; w++)
		for (int bin = 0; bin < kBins; bin++)
			sum = sum * 31 + counters[slot(w, bin)] + results[w];
	std::printf("checksum %llu\n", static_cast<unsigned long long>(sum));
}
