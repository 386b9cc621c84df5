// build: cc -O2 -g -pthread -D_GNU_SOURCE
/* Two threads share a line falsely, in the layout that the argument names. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "pin.h"

#define APART __attribute__((noinline))
#define BUMP(counter)                   \
	for (int i = 0; i < BATCH; i++) \
	atomic_fetch_add_explicit(&(counter), 1, memory_order_relaxed)

enum {
	RUN_US = 500 * 1000,
	BATCH = 1000,
	ARENA_SIZE = 1 << 16,
};

static struct {
	_Alignas(128) atomic_bool stop;
} control;

#define RUNNING (!atomic_load_explicit(&control.stop, memory_order_relaxed))

static APART void race(void *(*first)(void *), void *first_arg, void *(*second)(void *),
		       void *second_arg)
{
	pthread_t threads[2];
	if (pthread_create(&threads[0], NULL, first, first_arg) ||
	    pthread_create(&threads[1], NULL, second, second_arg))
		exit(1);
	pin(threads[0], 0);
	pin(threads[1], 1);
	usleep(RUN_US);
	control.stop = 1;
	pthread_join(threads[0], NULL);
	pthread_join(threads[1], NULL);
}

/* It knows nothing of what the counter is part of. */
static void *bump_counter(void *arg)
{
	atomic_long *counter = arg;
	while (RUNNING)
		BUMP(*counter);
	return NULL;
}

struct traffic {
	int port;
	struct {
		atomic_long packets;
	} in, out;
};

static _Alignas(64) struct traffic traffic;

static void nested_global(void)
{
	race(bump_counter, &traffic.in.packets, bump_counter, &traffic.out.packets);
}

static atomic_long hits;
static atomic_long misses;

static void two_variables(void)
{
	race(bump_counter, &hits, bump_counter, &misses);
}

struct slot {
	atomic_int done;
	int id;
};

static void *fill_slot(void *arg)
{
	struct slot *slot = arg;
	while (RUNNING)
		BUMP(slot->done);
	return NULL;
}

static APART void heap_array(void)
{
	struct slot *slots = calloc(2, sizeof(*slots));
	race(fill_slot, &slots[0], fill_slot, &slots[1]);
	free(slots);
}

static APART void stack_array(void)
{
	struct slot on_stack[2] __attribute__((aligned(16))) = { 0 };
	race(fill_slot, &on_stack[0], fill_slot, &on_stack[1]);
}

static APART void dynamic_array(void)
{
	volatile size_t count = 2;
	struct slot sized_late[count];
	race(fill_slot, &sized_late[0], fill_slot, &sized_late[1]);
}

struct queue {
	atomic_long head;
	atomic_long tail;
};

static APART void heap_struct(void)
{
	struct queue *queue = malloc(sizeof(*queue));
	race(bump_counter, &queue->head, bump_counter, &queue->tail);
	free(queue);
}

static APART void *checked_alloc(size_t size)
{
	void *memory = calloc(1, size);
	if (!memory)
		exit(1);
	return memory;
}

static struct queue *volatile current_queue;

static APART void wrapped(void)
{
	current_queue = checked_alloc(sizeof(struct queue));
	race(bump_counter, &current_queue->head, bump_counter, &current_queue->tail);
}

static APART struct slot *new_slot(void)
{
	struct slot *slot = malloc(sizeof(*slot));
	slot->done = 0;
	return slot;
}

static APART void small_blocks(void)
{
	struct slot *first = new_slot();
	struct slot *second = new_slot();
	if ((uintptr_t)first / 64 != (uintptr_t)second / 64) {
		first = second;
		second = new_slot();
	}
	race(fill_slot, first, fill_slot, second);
}

struct gauge {
	long limit;
	atomic_long level;
};

static void *raise_gauge(void *arg)
{
	struct gauge *gauge = arg;
	while (RUNNING)
		BUMP(gauge->level);
	return NULL;
}

static APART void arena(void)
{
	char *memory = checked_alloc(ARENA_SIZE);
	char *line = memory + 1024 - (uintptr_t)memory % 64;
	race(fill_slot, line, raise_gauge, line + 16);
	free(memory);
}

static APART void shared_memory(void)
{
	void *memory = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	race(fill_slot, (struct slot *)memory + 1, fill_slot, (struct slot *)memory + 2);
}

struct journal {
	pthread_mutex_t lock;
	atomic_long readers;
};

static void *take_lock(void *arg)
{
	struct journal *journal = arg;
	while (RUNNING) {
		pthread_mutex_lock(&journal->lock);
		pthread_mutex_unlock(&journal->lock);
	}
	return NULL;
}

static void *make_untyped(size_t size)
{
	return memset(aligned_alloc(128, size), 0, size);
}

static APART void lock_in_libc(void)
{
	char *memory = make_untyped(1024);
	race(take_lock, memory, bump_counter, memory + sizeof(pthread_mutex_t));
}

struct table {
	long length;
	atomic_long cells[];
};

static struct table *table;

static void *bump_cell(void *arg)
{
	while (RUNNING)
		BUMP(table->cells[(intptr_t)arg]);
	return NULL;
}

static APART void flexible_array(void)
{
	table = make_untyped(128);
	race(bump_cell, (void *)0, bump_cell, (void *)1);
}

static _Thread_local struct queue own_queue __attribute__((aligned(16)));

static APART void thread_locals(void)
{
	race(bump_counter, &own_queue.head, bump_counter, &own_queue.tail);
}

static APART struct slot *make_slots(size_t count)
{
	return calloc(count, sizeof(struct slot));
}

static APART void tail_call(void)
{
	struct slot *slots = make_slots(2);
	race(fill_slot, &slots[0], fill_slot, &slots[1]);
	free(slots);
}

static APART void local_static(void)
{
	static _Alignas(64) struct slot kept[2];
	race(fill_slot, &kept[0], fill_slot, &kept[1]);
}

static APART void *open_queue(void)
{
	struct queue *queue = checked_alloc(sizeof(*queue));
	queue->tail = 1;
	return queue;
}

static APART void opaque_handle(void)
{
	char *handle = open_queue();
	race(bump_counter, handle, bump_counter, handle + sizeof(atomic_long));
	free(handle);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} layouts[] = {
		{ "nested_global", nested_global },   { "two_variables", two_variables },
		{ "heap_array", heap_array },	      { "stack_array", stack_array },
		{ "heap_struct", heap_struct },	      { "wrapped", wrapped },
		{ "small_blocks", small_blocks },     { "arena", arena },
		{ "shared_memory", shared_memory },   { "lock_in_libc", lock_in_libc },
		{ "flexible_array", flexible_array }, { "thread_locals", thread_locals },
		{ "tail_call", tail_call },	      { "dynamic_array", dynamic_array },
		{ "local_static", local_static },     { "opaque_handle", opaque_handle },
	};
	for (size_t i = 0; argc == 2 && i < sizeof(layouts) / sizeof(*layouts); i++) {
		if (!strcmp(argv[1], layouts[i].name)) {
			layouts[i].run();
			return 0;
		}
	}
	fputs("name a layout\n", stderr);
	return 2;
}
