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

constexpr uint64_t OPS = 8000000;
constexpr int WORK = 36;
#define NOINLINE __attribute__((noinline))

// Formats a key and hashes it byte by byte, as a request handler would.
static NOINLINE uint64_t hash_request(uint64_t id, int length)
{
	unsigned char text[512];
	for (int i = 0; i < length; i++)
		text[i] = (unsigned char)('a' + ((id >> (i & 31)) & 15));
	uint64_t h = 1469598103934665603u ^ id;
	for (int i = 0; i < length; i++)
		h = (h ^ text[i]) * 1099511628211u;
	return h ^ h >> 29;
}

enum {
	DICT_SLOTS = 1024,
	DICT_KEYS = 4096
};
struct dict_node {
	struct dict_node *next;
	uint64_t key, value;
};

static NOINLINE struct dict_node **dict_build(void)
{
	struct dict_node **slots = (struct dict_node **)calloc(DICT_SLOTS, sizeof *slots);
	for (uint64_t k = 0; k < DICT_KEYS; k++) {
		struct dict_node *n = (struct dict_node *)malloc(sizeof *n);
		n->key = k, n->value = k * 2654435761u, n->next = slots[k % DICT_SLOTS];
		slots[k % DICT_SLOTS] = n;
	}
	return slots;
}

static NOINLINE uint64_t dict_find(struct dict_node **slots, uint64_t key)
{
	for (struct dict_node *n = slots[key % DICT_SLOTS]; n; n = n->next)
		if (n->key == key)
			return n->value;
	return 0;
}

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
