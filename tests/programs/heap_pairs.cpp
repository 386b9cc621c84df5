// build: c++ -O2 -g -pthread -fno-builtin
// heap_pairs ROUNDS [new]: two threads do nothing but allocate and free, a hundred blocks a round.
#include <cstdlib>
#include <thread>

static void churn(long nr_rounds, bool by_new)
{
	void *blocks[100];
	for (long round = 0; round < nr_rounds; round++) {
		size_t size = 32;
		for (void *&block : blocks)
			block = by_new ? operator new(size++) : malloc(size++);
		for (void *block : blocks)
			by_new ? operator delete(block) : free(block);
	}
}

int main(int argc, char **argv)
{
	if (argc < 2)
		return 2;
	long nr_rounds = strtol(argv[1], nullptr, 10);
	std::thread other(churn, nr_rounds, argc > 2);
	churn(nr_rounds, argc > 2);
	other.join();
}
