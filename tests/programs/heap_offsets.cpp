// build: c++ -O1 -g -std=c++17 -pthread
// Prints the place within its line and the size of blocks allocated around pthread_create().
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <initializer_list>
#include <malloc.h>
#include <new>
#include <pthread.h>

static void show(void *block)
{
	std::printf("%zu/%zu ", (size_t)((uintptr_t)block % 64), malloc_usable_size(block));
}

static void *allocate(void *)
{
	for (size_t size : { 8, 24, 40, 100, 1000, 5000 }) {
		show(std::malloc(size));
		show(std::calloc(1, size));
		show(std::realloc(std::malloc(size), 3 * size));
		show(new char[size]);
		show(operator new(size, std::align_val_t(32)));
	}
	std::puts("");
	return nullptr;
}

int main()
{
	for (int round = 0; round < 4; round++) {
		allocate(nullptr);
		pthread_t thread;
		pthread_create(&thread, nullptr, allocate, nullptr);
		pthread_join(thread, nullptr);
	}
}
