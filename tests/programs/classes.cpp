// build: c++ -std=c++17 -O2 -g -pthread
// Two threads share a line falsely, in the layout that the argument names.
#include <array>
#include <atomic>
#include <chrono>
#include <cstdlib>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <variant>
#include <vector>

#include "pin.h"

namespace app
{
struct alignas(128) Control {
	std::atomic<bool> stop;
} control;

template <class First, class Second> void race(First first, Second second)
{
	auto repeat = [](auto step) {
		while (!control.stop.load(std::memory_order_relaxed))
			for (int i = 0; i < 1000; i++)
				step();
	};
	std::thread a(repeat, first);
	std::thread b(repeat, second);
	pin(a.native_handle(), 0);
	pin(b.native_handle(), 1);
	std::this_thread::sleep_for(std::chrono::milliseconds(500));
	control.stop = true;
	a.join();
	b.join();
}

struct Worker {
	std::atomic<int> tasks{ 0 };
	int id = 0;
};

class Pool
{
      public:
	Pool() : workers(2)
	{
	}
	std::vector<Worker> workers;
};

void vector_of_structs()
{
	Pool pool;
	race([&] { pool.workers[0].tasks++; }, [&] { pool.workers[1].tasks++; });
}

struct Source {
	virtual ~Source() = default;
	std::atomic<int> reads{ 0 };
};

struct Pipe : Source {
	std::atomic<int> writes{ 0 };
};

void derived()
{
	auto *pipe = new Pipe;
	Source *source = pipe;
	race([source] { source->reads++; }, [pipe] { pipe->writes++; });
	delete pipe;
}

template <class T> struct Pair {
	std::atomic<T> left{ 0 };
	std::atomic<T> right{ 0 };
};

void shared_value()
{
	auto pair = std::make_shared<Pair<int>>();
	race([pair] { pair->left++; }, [pair] { pair->right++; });
}

struct Shard {
	std::mutex guard;
	std::array<std::atomic<int>, 2> counts{};
};

void mutex_and_array()
{
	alignas(64) static Shard shard;
	race([] { std::lock_guard<std::mutex> lock(shard.guard); }, [] { shard.counts[1]++; });
}

void new_array()
{
	auto counts = std::make_unique<std::atomic<int>[]>(4);
	race([&] { counts[0]++; }, [&] { counts[1]++; });
}

struct Point {
	float x, y, z;
	std::atomic<int> hits;
};

__attribute__((noinline)) void sweep(Point *points, int first)
{
	for (int i = first; i < 64; i += 2)
		points[i].hits++;
}

// sweep() is reached by a tail call, from a call whose first argument is a std::function.
void after_tail_call()
{
	void *memory = calloc(64, sizeof(Point));
	std::function<void(int)> step = [memory](int first) {
		sweep(static_cast<Point *>(memory), first);
	};
	race([&] { step(0); }, [&] { step(1); });
	free(memory);
}

struct Reader : virtual Pair<int> {
	virtual ~Reader() = default;
};

struct Writer : virtual Pair<int> {
	virtual ~Writer() = default;
};

struct Stream : Reader, Writer {
	int level = 0;
};

void virtual_base()
{
	auto stream = std::make_unique<Stream>();
	Pair<int> *pair = stream.get();
	race([pair] { pair->left++; }, [pair] { pair->right++; });
}

void map_of_variants()
{
	std::map<int, std::variant<Pair<int>, Worker>> all;
	Pair<int> *pair = &std::get<0>(all[0]);
	race([pair] { pair->left++; }, [pair] { pair->right++; });
}

struct Gate {
	std::mutex guard;
};

// Two neighbours whose locks are busy in the same line, wherever the array starts.
void array_of_locks()
{
	std::vector<Gate> gates(8);
	size_t first = 0;
	while (reinterpret_cast<uintptr_t>(&gates[first]) % 64 > 8)
		first++;
	auto pass = [&](size_t i) { std::lock_guard<std::mutex> lock(gates[i].guard); };
	race([&] { pass(first); }, [&] { pass(first + 1); });
}
} // namespace app

int main(int argc, char **argv)
{
	const std::map<std::string, void (*)()> layouts = {
		{ "vector_of_structs", app::vector_of_structs },
		{ "derived", app::derived },
		{ "shared_value", app::shared_value },
		{ "mutex_and_array", app::mutex_and_array },
		{ "new_array", app::new_array },
		{ "after_tail_call", app::after_tail_call },
		{ "virtual_base", app::virtual_base },
		{ "map_of_variants", app::map_of_variants },
		{ "array_of_locks", app::array_of_locks },
	};
	if (argc != 2 || !layouts.count(argv[1]))
		return 2;
	layouts.find(argv[1])->second();
}
