// build: cc -O2 -g
// expect: clean
// names:
// about: Two forked children write neighbouring words at identical virtual addresses, global and
// heap, but each has its own copy of the pages.

#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "workload.h"

#define STEPS SCALED(120000000u)

static _Alignas(128) _Atomic uint64_t served[2];

static uint64_t child_loop(int id, _Atomic uint64_t *bytes_out)
{
	for (uint32_t i = 0; i < STEPS; i++) {
		atomic_fetch_add_explicit(&served[id], 1, memory_order_relaxed);
		atomic_fetch_add_explicit(bytes_out, 200 + id, memory_order_relaxed);
	}
	return served[0] + served[1] + *bytes_out;
}

int main(void)
{
	int fds[2];
	_Atomic uint64_t *bytes_out = calloc(1, sizeof *bytes_out);
	if (!bytes_out || pipe(fds))
		return 1;
	for (int id = 0; id < 2; id++) {
		pid_t pid = fork();
		if (pid < 0)
			return 1;
		if (pid == 0) {
			uint64_t v = child_loop(id, bytes_out);
			_exit(write(fds[1], &v, sizeof v) != sizeof v);
		}
	}
	close(fds[1]);

	uint64_t sum = 0;
	for (int id = 0; id < 2; id++) {
		uint64_t v;
		int status;
		if (read(fds[0], &v, sizeof v) != sizeof v || wait(&status) < 0 || status != 0)
			return 1;
		sum += v;
	}
	free(bytes_out);
	printf("checksum %llu\n", (unsigned long long)sum);
	return 0;
}
