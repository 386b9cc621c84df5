// build: cc -O2 -g -pthread -D_GNU_SOURCE
/* Workers bump counters in the frame of a thread that waits for them in one way or another. */
#include <poll.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "bumper.h"

enum {
	WORK_MS = 150,
	SCRATCH_BYTES = 6000,
};

static const char *way;
static int done[2];
static volatile int finished;

static void *work(void *counter)
{
	bump(counter, WORK_MS);
	finished = 1;
	close(done[1]);
	return NULL;
}

/* Leaves return addresses behind, where the next call's uninitialised locals will lie. */
__attribute__((noinline)) static int litter(int depth)
{
	volatile int result = depth ? litter(depth - 1) : 0;
	return result;
}

__attribute__((noinline)) static void await(pthread_t worker)
{
	char scratch[SCRATCH_BYTES];
	__asm__ volatile("" : : "r"(scratch) : "memory");
	if (!strcmp(way, "spin"))
		while (!finished)
			;
	/* It fails with EINTR if anything disturbs it. */
	else if (strcmp(way, "join") != 0 && poll(&(struct pollfd){ .fd = done[0] }, 1, -1) != 1)
		exit(EXIT_FAILURE);
	pthread_join(worker, NULL);
}

__attribute__((noinline)) static void *own_counter(void *unused)
{
	uint64_t counter = 0;
	pthread_t worker;
	announce("counter", &counter);
	announce("owner", own_counter);
	announce("tid", (char *)NULL + gettid());
	litter(100);
	pthread_create(&worker, NULL, work, &counter);
	await(worker);
	announce("finished", NULL);
	return unused;
}

int main(int argc, char **argv)
{
	if (argc != 2 || pipe(done) != 0)
		return EXIT_FAILURE;
	way = argv[1];
	pthread_t thread;
	if (strcmp(way, "thread") != 0)
		own_counter(NULL);
	else if (pthread_create(&thread, NULL, own_counter, NULL) == 0)
		pthread_join(thread, NULL);
	return EXIT_SUCCESS;
}
