// build: cc -O2 -g -D_GNU_SOURCE
/*
 * Runs generated code, waits for the end of its input, and exits. It writes a perf map at the time
 * that its argument gives: "early", "appending" (which is early too), "at-exit" or "never".
 * Further arguments are a command that it then becomes.
 */
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "bumper.h"

enum {
	CODE_ADDRESS = 0x10000000,
	PAGE_BYTES = 65536,
	WORK_MS = 150,
};

/* Adds 1 to the word at its first argument, as often as its second says. */
#ifdef __aarch64__
static const uint32_t generated[] = { 0xf9400002, 0x91000442, 0xf9000002,
				      0xf1000421, 0x54ffff81, 0xd65f03c0 };
#else
static const uint8_t generated[] = { 0xf0, 0x48, 0xff, 0x07, 0x48, 0xff, 0xce, 0x75, 0xf7, 0xc3 };
#endif

static uint64_t counter;
static FILE *map; /* stays open, as a runtime's does */

static void write_map(const char *mode)
{
	char path[32];
	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	map = fopen(path, mode);
	if (!map)
		_exit(1);
	fprintf(map, "%x 40 replaced\n%x 40 hot loop\n%x 40 cold\n", CODE_ADDRESS, CODE_ADDRESS,
		CODE_ADDRESS + 0x100);
	fflush(map);
}

int main(int argc, char **argv)
{
	const char *when = argc > 1 ? argv[1] : "never";
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): stale maps must be able to cover it. */
	char *code = mmap((void *)CODE_ADDRESS, PAGE_BYTES, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
	memcpy(code, generated, sizeof(generated));
	mprotect(code, PAGE_BYTES, PROT_READ | PROT_EXEC);
	__builtin___clear_cache(code, code + sizeof(generated));
	if (!strcmp(when, "early") || !strcmp(when, "appending"))
		write_map(*when == 'a' ? "a" : "w");
	FOR_CPU_MS(WORK_MS)
	{
		((void (*)(uint64_t *, long))code)(&counter, BUMPS_PER_LOOK);
	}
	while (getchar() != EOF)
		continue;
	if (!strcmp(when, "at-exit"))
		write_map("w");
	return argc > 2 ? execv(argv[2], argv + 2) : 0;
}
