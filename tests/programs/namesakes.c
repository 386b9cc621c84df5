// build: cc -O2 -g -pthread -D_GNU_SOURCE
/* Falsely shares the one object that its argument names. Each has another that is much like it. */
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "busy.h"
#include "pin.h"

#define APART _Alignas(128)
#define NOINLINE __attribute__((noinline))

enum {
	SIZE = 128,
	CONTENDED_MS = 150,
	/* A stack is unwound only once its line has proved hot. */
	CONTENDED_STACK_MS = 500,
};

struct queue {
	atomic_long ends[16];
};

struct meter {
	atomic_long sums[16];
};

void file_one(int on_heap, atomic_long **result);
void file_two(int on_heap, atomic_long **result);
void library_one(int on_heap, atomic_long **result);
void library_two(int on_heap, atomic_long **result);

static const char *wanted;
static pthread_barrier_t start;
static __thread APART atomic_long own_one[16];
static __thread APART atomic_long own_two[16];

static NOINLINE void *count(void *counter)
{
	pthread_barrier_wait(&start);
	hammer(counter, strstr(wanted, "stack") ? CONTENDED_STACK_MS : CONTENDED_MS);
	return NULL;
}

static NOINLINE void offer(const char *name, atomic_long *counters)
{
	if (strcmp(name, wanted) != 0)
		return;
	pthread_t threads[2];
	for (int i = 0; i < 2; i++) {
		if (pthread_create(&threads[i], NULL, count, counters + i))
			exit(1);
		pin(threads[i], i);
	}
	exit(pthread_join(threads[0], NULL) || pthread_join(threads[1], NULL));
}

static NOINLINE void *grab(size_t size)
{
	void *block = aligned_alloc(SIZE, size);
	if (!block)
		exit(1);
	return block;
}

static NOINLINE struct queue *new_queue(void)
{
	struct queue *queue = grab(sizeof(*queue));
	atomic_store(queue->ends, 0);
	return queue;
}

static NOINLINE void two_calls(void)
{
	struct queue *first = aligned_alloc(SIZE, SIZE);
	offer("call-1", first->ends);
	struct queue *second = aligned_alloc(SIZE, SIZE);
	offer("call-2", second->ends);
	struct queue *third = grab(SIZE);
	offer("call-wrapped", third->ends);
}

static NOINLINE void two_types(void)
{
	struct queue *queue = aligned_alloc(SIZE, SIZE);
	offer("type-1", queue->ends);
	struct meter *meter = aligned_alloc(SIZE, SIZE);
	offer("type-2", meter->sums);
}

static NOINLINE void one_line(void)
{
	struct queue *first = grab(SIZE), *second = grab(SIZE);
	offer("wrapper-1", first->ends);
	offer("wrapper-2", second->ends);
}

static NOINLINE void one_factory(void)
{
	offer("factory-1", new_queue()->ends);
	offer("factory-2", new_queue()->ends);
}

static NOINLINE void map_file(const char *name)
{
	int fd = open(name, O_RDWR | O_CREAT, 0600);
	if (ftruncate(fd, SIZE))
		exit(1);
	offer(name, mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0));
}

static NOINLINE void two_files(void)
{
	static const char *volatile names[] = { "shard-1", "shard-2" };
	for (volatile int i = 0; i < 2; i++)
		map_file(names[i]);
}

static NOINLINE void two_scopes(void)
{
	APART atomic_long outer[16] = { 0 };
	offer("stack-1", outer);
	{
		APART atomic_long outer[16] = { 0 };
		offer("stack-2", outer);
	}
	{
		static APART atomic_long kept[16];
		offer("local-static-1", kept);
	}
	static APART atomic_long kept[16];
	offer("local-static-2", kept);
}

static void offer_part(const char *global, const char *block, void (*part)(int, atomic_long **))
{
	atomic_long *counters;
	part(0, &counters);
	offer(global, counters);
	part(1, &counters);
	offer(block, counters);
}

int main(int argc, char **argv)
{
	wanted = argv[argc - 1];
	pthread_barrier_init(&start, NULL, 2);
	two_calls();
	two_types();
	one_line();
	one_factory();
	two_files();
	two_scopes();
	offer("tls-1", own_one);
	offer("tls-2", own_two);
	offer_part("static-1", "function-1", file_one);
	offer_part("static-2", "function-2", file_two);
	offer_part("library-1", "library-block-1", library_one);
	offer_part("library-2", "library-block-2", library_two);
	return 2;
}
