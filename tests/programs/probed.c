// build: cc -O2 -g -pthread -D_GNU_SOURCE
/* Two threads on two CPUs use one line, in each of the ways that a probe must cope with. */
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include "bumper.h"
#include "pin.h"

#define SECRET UINT64_C(0x7465726365736568)

enum {
	PAGE_BYTES = 65536,
	BRIEF_BUMPS = 30000,
	NR_NODES = 64,
};

static struct {
	_Alignas(128) uint64_t counters[2];
	volatile uint64_t secret;
} line;

/* Two lines in a row, which are not a pair that the CPU would fetch together. */
static _Alignas(256) uint64_t rows[3][8];

struct node {
	_Alignas(128) struct node *volatile next;
};

static struct node nodes[NR_NODES];
static long work_ms;

static void *race(void *counter)
{
	bump(counter, work_ms);
	return NULL;
}

static void *store_the_same(void *counter)
{
	FOR_CPU_MS(work_ms)
	{
		for (int i = 0; i < BUMPS_PER_LOOK; i++)
			__atomic_store_n((uint64_t *)counter, 1, __ATOMIC_SEQ_CST);
	}
	return NULL;
}

static void *keep_to_own_row(void *counter)
{
	return race(rows[counter == &line.counters[0] ? 1 : 2]);
}

static void *bump_briefly(void *counter)
{
	for (int i = 0; i < BRIEF_BUMPS; i++)
		__atomic_fetch_add((uint64_t *)counter, 1, __ATOMIC_RELAXED);
	return NULL;
}

/* Each thread lives for less than the usual time between ticks. */
static void *spawn_brief_threads(void *counter)
{
	for (long i = 0; i < 2 * work_ms; i++) {
		pthread_t thread;
		if (pthread_create(&thread, NULL, bump_briefly, counter) == 0)
			pthread_join(thread, NULL);
	}
	return NULL;
}

/* A probe may come just as the page that it is to read has gone. */
static void *unmap_often(void *counter)
{
	FOR_CPU_MS(work_ms)
	{
		uint64_t *page = mmap(NULL, PAGE_BYTES, PROT_READ | PROT_WRITE,
				      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		bump_briefly(page);
		if (*page != BRIEF_BUMPS)
			abort();
		munmap(page, PAGE_BYTES);
	}
	return counter;
}

/* Each load overwrites the pointer that it follows, and nothing else tells where it was. */
static void *chase(void *counter)
{
	struct node *node = nodes;
	FOR_CPU_MS(work_ms)
	{
		for (int i = 0; i < BUMPS_PER_LOOK; i++)
			node = node->next;
	}
	return counter;
}

static void run_on_two_cpus(void *(*work)(void *))
{
	pthread_t other;
	if (pthread_create(&other, NULL, work, &line.counters[1]))
		exit(EXIT_FAILURE);
	pin(other, 1);
	pin(pthread_self(), 0);
	work(&line.counters[0]);
	pthread_join(other, NULL);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void *(*work)(void *);
	} ways[] = {
		{ "race", race },
		{ "undumpable", race },
		{ "same", store_the_same },
		{ "unmap", unmap_often },
		{ "brief", spawn_brief_threads },
		{ "chase", chase },
		{ "adjacent-rows", keep_to_own_row },
	};
	for (int i = 0; i < NR_NODES; i++)
		nodes[i].next = &nodes[(i + 1) % NR_NODES];
	line.secret = SECRET;
	for (size_t i = 0; argc == 3 && i < sizeof(ways) / sizeof(ways[0]); i++) {
		if (strcmp(argv[1], ways[i].name) != 0)
			continue;
		if (strcmp(argv[1], "undumpable") == 0)
			prctl(PR_SET_DUMPABLE, 0);
		work_ms = strtol(argv[2], NULL, 10);
		announce("line", &line);
		announce("row", rows[1]);
		run_on_two_cpus(ways[i].work);
		return line.secret == SECRET ? EXIT_SUCCESS : EXIT_FAILURE;
	}
	return EXIT_FAILURE;
}
