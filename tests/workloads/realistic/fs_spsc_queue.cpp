// build: c++ -std=c++17 -O2 -g -pthread
// expect: false-sharing
// names: make_queue take_at_ put_at_
// allow: mixed true-sharing
// about: A one-producer ring whose capacity, storage pointer and both indices share a line; each
// side reads the other's index on every call, and both hash each message.

#include <atomic>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "request.h"

constexpr uint64_t OPS = 6000000;
constexpr int WORK = 40;

#ifdef FIXED
#define APART alignas(128)
#else
#define APART
#endif

template <class T> class alignas(64) Ring
{
      public:
	explicit Ring(uint32_t capacity) : capacity_(capacity), cells_(new T[capacity])
	{
	}
	NOINLINE bool put(const T &value)
	{
		uint32_t at = put_at_.load(std::memory_order_relaxed),
			 next = at + 1 == capacity_ ? 0 : at + 1;
		if (next == take_at_.load(std::memory_order_acquire))
			return false;
		cells_[at] = value;
		put_at_.store(next, std::memory_order_release);
		return true;
	}
	NOINLINE bool take(T &value)
	{
		uint32_t at = take_at_.load(std::memory_order_relaxed);
		if (at == put_at_.load(std::memory_order_acquire))
			return false;
		value = cells_[at];
		take_at_.store(at + 1 == capacity_ ? 0 : at + 1, std::memory_order_release);
		return true;
	}

      private:
	const uint32_t capacity_;
	T *const cells_;
	APART std::atomic<uint32_t> take_at_{ 0 };
	APART std::atomic<uint32_t> put_at_{ 0 };
};

NOINLINE Ring<uint64_t> *make_queue()
{
	return new Ring<uint64_t>(65536);
}

int main()
{
	auto *queue = make_queue();
	std::thread producer([queue] {
		for (uint64_t i = 0; i < OPS; i++)
			for (uint64_t message = hash_request(i, WORK); !queue->put(message);)
				std::this_thread::sleep_for(std::chrono::microseconds(100));
	});
	uint64_t sum = 0;
	for (uint64_t i = 0, message; i < OPS; i++) {
		while (!queue->take(message))
			std::this_thread::sleep_for(std::chrono::microseconds(100));
		sum += hash_request(message, WORK);
	}
	producer.join();
	std::printf("checksum %llu\n", (unsigned long long)sum);
}
