// build: c++ -std=c++17 -O2 -g -pthread
// expect: false-sharing
// names: open_table next_key_ vptr
// allow: mixed true-sharing
// about: A table's vtable pointer and read-only members share a line with a key generator; one
// thread mostly inserts and the other mostly looks up, through virtual calls.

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

constexpr uint64_t OPS = 9000000;
constexpr int WORK = 24;

struct alignas(64) Table {
	virtual uint64_t select(uint64_t key) const = 0;
	virtual uint64_t fresh_key() = 0;
	virtual ~Table() = default;
};

class HashedTable : public Table
{
      public:
	uint64_t select(uint64_t key) const override
	{
		return dict_find(slots_, key & key_mask_);
	}
	uint64_t fresh_key() override
	{
		return next_key_.fetch_add(1);
	}

      private:
	dict_node **slots_ = dict_build();
	uint64_t key_mask_ = DICT_KEYS - 1;
#ifdef FIXED
	alignas(128)
#endif
		std::atomic<uint64_t> next_key_{ 0 };
};

__attribute__((noipa)) Table *open_table()
{
	return new HashedTable;
}

__attribute__((noipa)) uint64_t run_transactions(Table *table, int id, unsigned insert_every)
{
	uint64_t sum = 0;
	for (uint64_t i = 0; i < OPS; i++) {
		sum += table->select(hash_request(i * 2 + id, WORK));
		if ((i & (insert_every - 1)) == 0)
			table->fresh_key();
	}
	return sum;
}

int main()
{
	Table *table = open_table();
	uint64_t x, y;
	std::thread a([&] { x = run_transactions(table, 0, 2); }),
		b([&] { y = run_transactions(table, 1, 16); });
	a.join(), b.join();
	std::printf("checksum %" PRIu64 "\n", x * 31 + y);
}
