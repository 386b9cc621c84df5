// build: c++ -O2 -g
// Prints the address of a call that is inlined through the standard library, and then its maps.
#include <algorithm>
#include <cstdio>

__attribute__((noinline)) static void print_caller()
{
	std::printf("%p\n",
		    static_cast<void *>(static_cast<char *>(__builtin_return_address(0)) - 1));
}

namespace pool
{
struct Worker {
	__attribute__((noinline)) void run(const int *items, int count);
};

void Worker::run(const int *items, int count)
{
	std::for_each(items, items + count, [](int) { print_caller(); });
}
} // namespace pool

int main(int argc, char **)
{
	pool::Worker().run(&argc, argc);
	std::FILE *maps = std::fopen("/proc/self/maps", "r");
	for (int c; maps && (c = std::getc(maps)) != EOF;)
		std::putchar(c);
	return !maps;
}
