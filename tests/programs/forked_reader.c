// build: cc -O2 -g -D_GNU_SOURCE
/* A child only reads its parent's table, and prints how many of the pages became its own. */
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bumper.h"

enum {
	TABLE_BYTES = 32 << 20,
	EXCLUSIVE_BIT = 56,
};

static long count_own_pages(const volatile char *table)
{
	int pagemap = open("/proc/self/pagemap", O_RDONLY);
	long count = 0;
	for (size_t at = 0; at < TABLE_BYTES; at += getpagesize()) {
		uint64_t entry;
		if (pread(pagemap, &entry, sizeof(entry),
			  (uintptr_t)(table + at) / getpagesize() * sizeof(entry)) != sizeof(entry))
			exit(EXIT_FAILURE);
		count += entry >> EXCLUSIVE_BIT & 1;
	}
	return count;
}

int main(void)
{
	char *table =
		mmap(NULL, TABLE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	madvise(table, TABLE_BYTES, MADV_NOHUGEPAGE);
	memset(table, 1, TABLE_BYTES);
	int status;
	if (fork())
		return wait(&status) < 0 || status;

	FOR_CPU_MS(600)
	{
		for (size_t at = 0; at < TABLE_BYTES; at += 192)
			__asm__ volatile("" : : "r"(at), "r"(((volatile char *)table)[at]));
	}
	printf("%ld\n", count_own_pages(table));
	return EXIT_SUCCESS;
}
