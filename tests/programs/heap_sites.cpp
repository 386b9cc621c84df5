// build: c++ -O2 -g -std=c++17 -pthread -no-pie -fomit-frame-pointer -fno-optimize-sibling-calls
// Allocates in every way, works inside each block, and prints "function process address size".
#include <alloca.h>
#include <cstring>
#include <malloc.h>
#include <new>
#include <sys/mman.h>
#include <sys/wait.h>
#include <thread>
#include <ucontext.h>
#include <unistd.h>

#include "busy.h"

#define SITE extern "C" __attribute__((noinline))

static void use(const char *function, void *block, size_t size)
{
	CHECK(block);
	hammer((char *)block + size - sizeof(long), BUSY_MS);
	printf("%s %d %p %zu\n", function, getpid(), block, size);
	fflush(stdout);
}

#define USE(block, size) use(__func__, block, size)

// NOLINTBEGIN(clang-analyzer-cplusplus.NewDeleteLeaks): kept blocks get different addresses.
SITE void by_each_call()
{
	USE(malloc(24), 24);
	USE(calloc(10, 1000), 10000);
	USE(realloc(malloc(16), 300000), 300000);
	USE(aligned_alloc(64, 128), 128);
	USE(new long, sizeof(long));
	USE(new (std::nothrow) long[5], 5 * sizeof(long));
	USE(operator new(512, std::align_val_t(256)), 512);
}

SITE void by_mapping()
{
	const size_t unit = 1 << 16;
	void *map =
		mmap(nullptr, 4 * unit, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	USE(map, 4 * unit);
	CHECK(munmap(map, unit) == 0);
	map = (char *)map + unit;
	USE(map, 3 * unit);
	USE(mremap(map, 3 * unit, 64 * unit, MREMAP_MAYMOVE), 64 * unit);
}

// Its frame has a varying size, so the step out of it needs the frame pointer.
SITE void *wrapper(size_t size)
{
	volatile char *scratch = (char *)alloca(size);
	scratch[0] = 0;
	return malloc(size);
}

// The twins reach the wrapper with one stack pointer, and get the same address in turn.
SITE void first_twin()
{
	void *block = wrapper(72);
	USE(block, 72);
	free(block);
}

SITE void second_twin()
{
	void *block = wrapper(72);
	USE(block, 72);
	free(block);
}

SITE void after_exception()
{
	volatile size_t too_much = SIZE_MAX / 4;
	try {
		USE(operator new(too_much), too_much);
	} catch (const std::bad_alloc &) {
		USE(malloc(88), 88);
	}
}
// NOLINTEND(clang-analyzer-cplusplus.NewDeleteLeaks)

SITE void in_coroutine()
{
	USE(wrapper(104), 104);
}

static void run_coroutine()
{
	static char stack[1 << 16];
	ucontext_t caller, coroutine;
	getcontext(&coroutine);
	coroutine.uc_stack = { stack, 0, sizeof(stack) };
	coroutine.uc_link = &caller;
	makecontext(&coroutine, in_coroutine, 0);
	swapcontext(&caller, &coroutine);
}

SITE void in_thread()
{
	USE(wrapper(120), 120);
}

// The parent frees the block as soon as the child runs, and the child goes on using it.
SITE void before_fork()
{
	void *block = malloc(136);
	int running[2];
	CHECK(pipe(running) == 0);
	pid_t child = fork();
	close(running[1]);
	if (!child) {
		USE(block, 136);
		_exit(0);
	}
	char nothing;
	CHECK(read(running[0], &nothing, 1) == 0);
	free(block);
	waitpid(child, nullptr, 0);
}

int main(int argc, char **)
{
	by_each_call();
	by_mapping();
	first_twin();
	second_twin();
	// Some allocators abort where they ought to throw.
	if (argc == 1)
		after_exception();
	run_coroutine();
	std::thread(in_thread).join();
	before_fork();
}
