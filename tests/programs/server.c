// build: cc -O2 -g -pthread -D_GNU_SOURCE
/* Servers to attach to. Each says "ready", and works until its input ends. */
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bumper.h"

enum {
	FOR_EVER_MS = 1000000,
	IDLE_THREADS = 2000,
	SMALL_STACK_BYTES = 128 * 1024,
	STORM_CHILDREN = 150,
	STORM_WORK_MS = 8,
};

static uint64_t *counters;

static void wait_for_end_of_input(void)
{
	while (getchar() != EOF)
		continue;
}

/* Under Yama, only an ancestor could otherwise probe it. */
static void *work(void *counter)
{
	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
	bump(counter, FOR_EVER_MS);
	return NULL;
}

static void *idle(void *unused)
{
	pause();
	return unused;
}

static void start_thread(void *(*body)(void *), void *arg)
{
	pthread_t thread;
	pthread_attr_t attr;
	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, SMALL_STACK_BYTES);
	if (pthread_create(&thread, &attr, body, arg))
		exit(EXIT_FAILURE);
}

/* The work is done by a child and a grandchild. */
static void prefork(void)
{
	if (fork() != 0)
		return;
	start_thread(work, &counters[0]);
	if (fork() == 0) {
		start_thread(work, &counters[1]);
		announce("ready", NULL);
	}
	wait_for_end_of_input();
	exit(EXIT_SUCCESS);
}

/* Only root may sample the child, which does nothing. */
static void secretive(void)
{
	if (fork() != 0) {
		start_thread(work, &counters[0]);
		return;
	}
	prctl(PR_SET_DUMPABLE, 0);
	announce("ready", NULL);
	wait_for_end_of_input();
	exit(EXIT_SUCCESS);
}

/* One worker is older than the idle threads, and the first line of input starts another. */
static void crowd(void)
{
	start_thread(work, &counters[0]);
	for (int i = 0; i < IDLE_THREADS; i++)
		start_thread(idle, NULL);
	announce("ready", NULL);
	if (getchar() != EOF)
		start_thread(work, &counters[1]);
}

/* It forks all through the attach, and the children work once the input has ended. */
static void storm(void)
{
	announce("ready", NULL);
	for (int i = 0; i < STORM_CHILDREN; i++) {
		if (fork() == 0) {
			wait_for_end_of_input();
			bump(&counters[0], STORM_WORK_MS);
			exit(EXIT_SUCCESS);
		}
		usleep(500);
	}
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*start)(void);
	} kinds[] = {
		{ "prefork", prefork },
		{ "secretive", secretive },
		{ "crowd", crowd },
		{ "storm", storm },
	};
	counters = mmap(NULL, 2 * sizeof(*counters), PROT_READ | PROT_WRITE,
			MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	announce("counters", counters);
	for (size_t i = 0; argc == 2 && i < sizeof(kinds) / sizeof(kinds[0]); i++)
		if (strcmp(argv[1], kinds[i].name) == 0)
			kinds[i].start();
	wait_for_end_of_input();
	while (wait(NULL) > 0)
		continue;
	return EXIT_SUCCESS;
}
