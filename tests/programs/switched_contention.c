// build: cc -O2 -g -pthread
/* Two threads share a line falsely until a file named "calm" appears, and then count apart. */
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

enum {
	BATCH = 1000000,
	MAX_SECONDS = 120,
};

static _Alignas(64) struct {
	long left;
	long right;
} tallies;

static void *count(void *shared)
{
	long own = 0;
	for (;;) {
		long *tally = access("calm", F_OK) == 0 ? &own : shared;
		for (int i = 0; i < BATCH; i++)
			__atomic_fetch_add(tally, 1, __ATOMIC_RELAXED);
	}
	return NULL;
}

int main(void)
{
	alarm(MAX_SECONDS);
	pthread_t thread;
	pthread_create(&thread, NULL, count, &tallies.left);
	puts("started");
	fflush(stdout);
	count(&tallies.right);
}
