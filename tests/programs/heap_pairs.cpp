// build: c++ -O2 -g -fno-builtin -fno-optimize-sibling-calls
// heap_pairs DEPTH BATCH [new]: prints the CPU nanoseconds that an allocation and its release take,
// DEPTH calls down, when BATCH blocks are allocated before any is freed.
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <vector>

static const long nr_pairs = 2000000;

static double cpu_time_ns()
{
	timespec used;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	return used.tv_sec * 1e9 + used.tv_nsec;
}

static __attribute__((noinline)) void run(int depth, std::vector<void *> &blocks, bool by_new)
{
	if (depth > 0)
		return run(depth - 1, blocks, by_new);
	for (long pair = 0; pair < nr_pairs; pair += blocks.size()) {
		for (void *&block : blocks)
			block = by_new ? operator new(48) : malloc(48);
		for (void *block : blocks)
			by_new ? operator delete(block) : free(block);
	}
}

int main(int argc, char **argv)
{
	if (argc < 3)
		return 2;
	std::vector<void *> blocks(atoi(argv[2]));
	double start = cpu_time_ns();
	run(atoi(argv[1]), blocks, argc > 3);
	printf("%.1f\n", (cpu_time_ns() - start) / nr_pairs);
}
