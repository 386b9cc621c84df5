// build: cc -O2 -g -pthread -D_GNU_SOURCE
/*
 * Waits to be held to one CPU, and then makes a thread, a child and a grandchild, which inherit
 * that. With "kill" it then kills the recorder. Each prints its CPU count once it is let go.
 */
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	PAUSE_US = 500,
	MAX_PAUSES = 10000,
};

static int count_cpus(void)
{
	cpu_set_t set;
	sched_getaffinity(0, sizeof(set), &set);
	return CPU_COUNT(&set);
}

static void *tell_when_let_go(void *who)
{
	int cpus = count_cpus();
	for (int i = 0; i < MAX_PAUSES && cpus == 1; i++, cpus = count_cpus())
		usleep(PAUSE_US);
	dprintf(STDOUT_FILENO, "%s %d\n", (const char *)who, cpus);
	return NULL;
}

int main(int argc, char **argv)
{
	(void)argv;
	for (int i = 0; i < MAX_PAUSES && count_cpus() > 1; i++)
		usleep(PAUSE_US);
	dprintf(STDOUT_FILENO, "held %d\n", count_cpus());
	pthread_t thread;
	pthread_create(&thread, NULL, tell_when_let_go, "thread");
	if (fork() == 0) {
		tell_when_let_go(fork() ? "child" : "grandchild");
		wait(NULL);
		_exit(EXIT_SUCCESS);
	}
	if (argc > 1)
		kill(getppid(), SIGKILL);
	tell_when_let_go("main");
	pthread_join(thread, NULL);
	wait(NULL);
	return EXIT_SUCCESS;
}
