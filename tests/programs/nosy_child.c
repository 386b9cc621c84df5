// build: cc -O2 -g -D_GNU_SOURCE
// A child looks for its parent's stack in every mapping that it shares, then overwrites them all.
// The parent prints the address at which it works before and after that.
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "busy.h"

static long before, after;

/* Returns how many mappings it found. */
static int pry(void)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	CHECK(maps);
	int count = 0;
	for (char line[512]; fgets(line, sizeof(line), maps);) {
		char *rest;
		char *start = (char *)strtoul(line, &rest, 16);
		size_t size = (char *)strtoul(rest + 1, &rest, 16) - start;
		if (strncmp(rest, " rw-s", 5) != 0)
			continue;
		CHECK(!memmem(start, size, "PARENT-ONLY", 11));
		memset(start, 0x41, size);
		count++;
	}
	return count;
}

int main(void)
{
	int gate[2];
	CHECK(pipe(gate) == 0);
	char word[64];
	if (!fork()) {
		CHECK(getuid() != 0 || setuid(65534) == 0);
		CHECK(read(gate[0], word, 1) == 1);
		_exit(pry() != 1);
	}
	sprintf(word, "PARENT-%s-%d", "ONLY", getpid());
	hammer(&before, BUSY_MS);
	int status;
	CHECK(write(gate[1], word, 1) == 1 && wait(&status) > 0);
	hammer(&after, BUSY_MS);
	printf("before %p\nafter %p\n", (void *)&before, (void *)&after);
	return WIFEXITED(status) && WEXITSTATUS(status);
}
