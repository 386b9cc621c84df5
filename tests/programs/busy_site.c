// build: cc -O2 -g -pthread -no-pie -fno-builtin -fno-optimize-sibling-calls
// busy_site WHEN: two threads falsely share a block from a site that makes millions of others.
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>

#include "busy.h"

#define NOINLINE static __attribute__((noinline))

#ifndef NR_BLOCKS
#define NR_BLOCKS 2000000
#define WORK_MS 600
#endif

enum {
	BUMPS_PER_ROUND = 20000,
	BLOCKS_PER_ROUND = 16,
};

struct scores {
	atomic_long home;
	atomic_long away;
};

static pthread_barrier_t barrier;
static struct scores *current;
static bool is_brief, is_over;

NOINLINE void *must_alloc(size_t size)
{
	void *block = malloc(size);
	CHECK(block);
	return block;
}

NOINLINE struct scores *new_scores(void)
{
	struct scores *scores = must_alloc(sizeof(*scores));
	scores->home = scores->away = 0;
	return scores;
}

NOINLINE void *new_scrap(void)
{
	return must_alloc(sizeof(struct scores));
}

/* Returns the block of round `kept`, or NULL. */
NOINLINE struct scores *churn(long nr_blocks, long kept)
{
	struct scores *survivor = NULL;
	for (long i = 0; i < nr_blocks; i++) {
		struct scores *scores = new_scores();
		if (i == kept)
			survivor = scores;
		else
			free(scores);
	}
	return survivor;
}

static void bump(atomic_long *counter)
{
	for (int i = 0; i < BUMPS_PER_ROUND; i++)
		++*counter;
}

static void *play_away(void *unused)
{
	for (pthread_barrier_wait(&barrier); !is_over; pthread_barrier_wait(&barrier)) {
		bump(&current->away);
		pthread_barrier_wait(&barrier);
	}
	return unused;
}

static void play(void)
{
	pthread_t other;
	pthread_barrier_init(&barrier, NULL, 2);
	CHECK(pthread_create(&other, NULL, play_away, NULL) == 0);
	for (int64_t end = cpu_time_ms() + WORK_MS; cpu_time_ms() < end;) {
		pthread_barrier_wait(&barrier);
		bump(&current->home);
		pthread_barrier_wait(&barrier);
		if (is_brief) {
			free(current);
			current = churn(BLOCKS_PER_ROUND, BLOCKS_PER_ROUND - 1);
		}
	}
	is_over = true;
	pthread_barrier_wait(&barrier);
	pthread_join(other, NULL);
}

int main(int argc, char **argv)
{
	CHECK(argc > 1);
	is_brief = strcmp(argv[1], "brief") == 0;
	if (strcmp(argv[1], "late") == 0) {
		for (long i = 0; i < NR_BLOCKS; i++)
			free(new_scrap());
		current = new_scores();
	} else {
		current = churn(NR_BLOCKS, NR_BLOCKS / 2);
	}
	play();
	free(current);
}
