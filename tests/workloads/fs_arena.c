// build: cc -O2 -g -pthread
// expect: false-sharing
// names: tokens_read bytes_written
// about: A bump allocator packs two objects of different types, used by different threads, into one
// line.

#include <stdatomic.h>

#include "workload.h"

#define STEPS SCALED(40000000U)
#ifdef FIXED
#define GRANULE 128
#else
#define GRANULE 8
#endif

struct lexer {
	const char *input;
	_Atomic uint64_t tokens_read;
};

struct printer {
	int column;
	_Atomic uint64_t bytes_written;
};

static char *arena_next;

static void *arena_take(size_t size)
{
	void *object = arena_next;
	arena_next += (size + GRANULE - 1) / GRANULE * GRANULE;
	return object;
}

static void *run_lexer(void *arg)
{
	struct lexer *lexer = arg;
	for (uint32_t i = 0; i < STEPS; i++)
		atomic_fetch_add_explicit(&lexer->tokens_read, 1, memory_order_relaxed);
	return NULL;
}

static void *run_printer(void *arg)
{
	struct printer *printer = arg;
	for (uint32_t i = 0; i < STEPS; i++)
		atomic_fetch_add_explicit(&printer->bytes_written, 3, memory_order_relaxed);
	return NULL;
}

int main(void)
{
	arena_next = aligned_alloc(128, 1 << 16);
	pthread_t lexing;
	pthread_t printing;
	if (!arena_next ||
	    pthread_create(&lexing, NULL, run_lexer, arena_take(sizeof(struct lexer))) ||
	    pthread_create(&printing, NULL, run_printer, arena_take(sizeof(struct printer))))
		return 1;
	pthread_join(lexing, NULL);
	pthread_join(printing, NULL);
}
