// build: c++ -std=c++17 -O2 -g -pthread
// expect: false-sharing
// names: process_totals
// avoid: block-loop
// about: An event is counted in the thread's set and then in each parent set; the two threads raise
// different, neighbouring events of the process-wide array.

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

constexpr uint64_t OPS = 8000000;
constexpr int WORK = 36;

#ifdef FIXED
struct alignas(128) Tally : std::atomic<uint64_t> {
};
#else
using Tally = std::atomic<uint64_t>;
#endif
enum Event {
	RowsRead,
	RowsMerged,
	BytesRead,
	BytesMerged,
	MarksRead,
	MarksMerged,
	kEvents = 320
};

alignas(128) static Tally process_totals[kEvents];

struct alignas(128) EventSet {
	Tally *tallies;
	EventSet *parent;
};
static EventSet process_set{ process_totals, nullptr };
static thread_local EventSet *current_set;

NOINLINE void raise_event(int event, uint64_t amount)
{
	for (EventSet *set = current_set; set; set = set->parent)
		set->tallies[event].fetch_add(amount, std::memory_order_relaxed);
}

int main()
{
	dict_node **index = dict_build();
	uint64_t sums[2];
	auto run = [&](int id) {
		auto own = std::make_unique<Tally[]>(kEvents);
		EventSet set{ own.get(), &process_set };
		current_set = &set;
		dict_node **map = index;
		uint64_t sum = 0;
		for (uint64_t i = 0; i < OPS; i++) {
			uint64_t h = hash_request(i * 2 + id, WORK);
			sum += dict_find(map, h % DICT_KEYS);
			raise_event(id + 2 * (i % 3), h & 255);
		}
		sums[id] = sum;
	};
	std::thread a(run, 0), b(run, 1);
	a.join(), b.join();
	std::printf("checksum %" PRIu64 "\n", sums[0] * 31 + sums[1] + process_totals[BytesRead]);
}
