// build: gcc -O2 -g -pthread
// expect: false-sharing
// names: placed_page first second
/*
 * placed SECONDS CPU CPU NODE [LATER_NODE]
 *
 * Two threads, one on each CPU, falsely share a line that is bound to NODE. Halfway through, the
 * page moves to LATER_NODE.
 */
#include <err.h>
#include <linux/mempolicy.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
	LARGEST_PAGE_SIZE = 64 * 1024,
	MASK_BITS = 64,
};

struct counters {
	_Alignas(LARGEST_PAGE_SIZE) atomic_long first;
	atomic_long second;
};

struct worker {
	atomic_long *counter;
	long cpu;
};

static struct counters placed_page;
static atomic_bool stopping;

static void bind_page(const char *node)
{
	unsigned long mask = 1UL << strtol(node, NULL, 10);
	if (syscall(SYS_mbind, &placed_page, sizeof(placed_page), MPOL_BIND, &mask, MASK_BITS,
		    MPOL_MF_MOVE | MPOL_MF_STRICT))
		err(1, "binding to node %s", node);
}

static void *count(void *arg)
{
	const struct worker *worker = arg;
	atomic_long *counter = worker->counter;
	unsigned long mask = 1UL << worker->cpu;

	if (syscall(SYS_sched_setaffinity, 0, sizeof(mask), &mask))
		err(1, "moving to CPU %ld", worker->cpu);
	while (!atomic_load_explicit(&stopping, memory_order_relaxed))
		atomic_fetch_add(counter, 1);
	return NULL;
}

int main(int argc, char **argv)
{
	if (argc < 5)
		errx(2, "usage: placed SECONDS CPU CPU NODE [LATER_NODE]");
	useconds_t half_time = strtod(argv[1], NULL) * 1e6 / 2;
	struct worker workers[] = {
		{ &placed_page.first, strtol(argv[2], NULL, 10) },
		{ &placed_page.second, strtol(argv[3], NULL, 10) },
	};
	pthread_t threads[2];

	bind_page(argv[4]);
	for (int i = 0; i < 2; i++)
		pthread_create(&threads[i], NULL, count, &workers[i]);
	usleep(half_time);
	if (argc > 5)
		bind_page(argv[5]);
	usleep(half_time);
	stopping = true;
	for (int i = 0; i < 2; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
