// build: c++ -std=c++17 -O2 -g -pthread
// expect: clean
// names:
// about: A decoder fills large buffers and passes them through a locked queue to a grader that
// rewrites them, so both threads write every line many times but only ever as its sole owner.

#include <cinttypes>
#include <condition_variable>
#include <cstdint>
#include <cstdio>
#include <deque>
#include <mutex>
#include <thread>
#include <vector>

constexpr unsigned kTiles = 1200, kPoolSize = 4, kPasses = 24;

struct alignas(128) Tile {
	std::uint64_t pixels[32768];
};

class alignas(128) TileQueue
{
      public:
	void push(Tile *tile)
	{
		{
			std::lock_guard<std::mutex> hold(mutex_);
			tiles_.push_back(tile);
		}
		ready_.notify_one();
	}

	Tile *pop()
	{
		std::unique_lock<std::mutex> hold(mutex_);
		ready_.wait(hold, [this] { return !tiles_.empty(); });
		Tile *tile = tiles_.front();
		tiles_.pop_front();
		return tile;
	}

      private:
	std::mutex mutex_;
	std::condition_variable ready_;
	std::deque<Tile *> tiles_;
};

// Rewrites every other pixel, so the two threads use different bytes of each line.
__attribute__((noinline)) std::uint64_t filter(Tile &tile, unsigned first, std::uint64_t carry)
{
	for (unsigned pass = 0; pass < kPasses; pass++)
		for (unsigned i = first; i < std::size(tile.pixels); i += 2) {
			carry = (carry ^ tile.pixels[i]) * 6364136223846793005u + 1;
			carry ^= carry >> 31;
			tile.pixels[i] = carry;
		}
	return carry;
}

int main()
{
	std::vector<Tile> pool(kPoolSize);
	TileQueue spare, decoded;
	for (Tile &tile : pool)
		spare.push(&tile);

	auto stage = [](TileQueue &from, TileQueue &to, unsigned first) {
		std::uint64_t carry = first;
		for (unsigned n = 0; n < kTiles; n++) {
			Tile *tile = from.pop();
			carry = filter(*tile, first, carry);
			to.push(tile);
		}
		return carry;
	};
	std::uint64_t decoder_sum = 0, grader_sum = 0;
	std::thread decoder([&] { decoder_sum = stage(spare, decoded, 0); });
	std::thread grader([&] { grader_sum = stage(decoded, spare, 1); });
	decoder.join();
	grader.join();
	std::printf("checksum %" PRIu64 "\n", decoder_sum * 31 + grader_sum);
}
