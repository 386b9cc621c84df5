// build: cc -O2 -g -D_GNU_SOURCE
/* Works within limits that leave no room for the preloaded library, or shows LD_PRELOAD. */
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "bumper.h"

enum {
	LIMIT_BYTES = 64 << 20,
	BLOCK_BYTES = 32 << 20,
	WORK_MS = 20,
};

static int allocate_within(int resource)
{
	if (setrlimit(resource, &(struct rlimit){ LIMIT_BYTES, LIMIT_BYTES }) != 0)
		return EXIT_FAILURE;
	uint64_t *block = calloc(BLOCK_BYTES, 1);
	if (!block)
		return EXIT_FAILURE;
	bump(block, WORK_MS);
	free(block);
	return EXIT_SUCCESS;
}

static int lock_all(void)
{
	struct rlimit limit;
	getrlimit(RLIMIT_MEMLOCK, &limit);
	if (limit.rlim_cur > LIMIT_BYTES)
		limit.rlim_cur = LIMIT_BYTES;
	return setrlimit(RLIMIT_MEMLOCK, &limit) != 0 || mlockall(MCL_CURRENT) != 0;
}

int main(int argc, char **argv)
{
	const char *way = argc > 1 ? argv[1] : "";
	if (strcmp(way, "address-space") == 0)
		return allocate_within(RLIMIT_AS);
	if (strcmp(way, "data") == 0)
		return allocate_within(RLIMIT_DATA);
	if (strcmp(way, "lock") == 0)
		return lock_all();
	printf("preload: %s\n", getenv("LD_PRELOAD") ?: "");
	return EXIT_SUCCESS;
}
