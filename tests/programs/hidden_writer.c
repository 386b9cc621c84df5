// build: cc -O2 -g -pthread -D_GNU_SOURCE
/* One thread reads a line all the time. Another writes to it, and otherwise sleeps. */
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bumper.h"

enum {
	READ_MS = 500,
	PAUSE_US = 500,
	MANY_LINES = 1024,
};

struct line {
	volatile uint64_t read;
	char gap[34];
	volatile uint16_t written;
} __attribute__((aligned(64)));

static struct line lines[MANY_LINES];
static int nr_lines = 1;

__attribute__((noinline)) static void *write_seldom(void *first)
{
	for (struct line *line = first;; usleep(PAUSE_US))
		for (int i = 0; i < nr_lines; i++)
			line[i].written = 1;
	return NULL;
}

static void *sleep_on(void *unused)
{
	pause();
	return unused;
}

static void read_always(const struct line *line)
{
	int mask = nr_lines - 1;
	FOR_CPU_MS(READ_MS)
	{
		/* Each address waits for the load before it, so the loads take the time. */
		for (uint64_t i = 0; i < BUMPS_PER_LOOK; i += 1 + line[i & mask].read)
			;
	}
}

/* The two processes see the line at different addresses. */
static void across_processes(void)
{
	int fd = memfd_create("shared-line", 0);
	if (ftruncate(fd, sizeof(struct line)) != 0)
		exit(EXIT_FAILURE);
	struct line *mine = mmap(NULL, sizeof(*mine), PROT_READ, MAP_SHARED, fd, 0);
	struct line *theirs = mmap(NULL, sizeof(*mine), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	announce("written", &theirs->written);
	pid_t child = fork();
	if (child == 0) {
		int over_it = MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS;
		if (mmap(mine, sizeof(*mine), PROT_NONE, over_it, -1, 0) == MAP_FAILED)
			exit(EXIT_FAILURE);
		write_seldom(theirs);
	}
	read_always(mine);
	kill(child, SIGKILL);
	wait(NULL);
}

int main(int argc, char **argv)
{
	const char *way = argc > 1 ? argv[1] : "";
	if (!strcmp(way, "processes")) {
		across_processes();
		return EXIT_SUCCESS;
	}
	if (!strcmp(way, "spread"))
		nr_lines = MANY_LINES;
	pthread_t other;
	announce("written", &lines[0].written);
	pthread_create(&other, NULL, strcmp(way, "nobody") ? write_seldom : sleep_on, lines);
	read_always(lines);
	return EXIT_SUCCESS;
}
