// build: cc -O2 -g
// expect: false-sharing
// names: attach_segment written_lsn replayed_lsn
// unused: magic
// about: Two processes map one MAP_SHARED segment at different virtual addresses and each advances
// its own field on the same line.

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <inttypes.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "workload.h"

#define RECORDS SCALED(70000000u)

struct log_control {
	uint64_t magic;
	_Atomic uint64_t written_lsn;
	APART _Atomic uint64_t replayed_lsn;
};

#ifndef FIXED
_Static_assert(sizeof(struct log_control) <= 64, "both positions are on one line");
#endif

static __attribute__((noinline)) struct log_control *attach_segment(int fd)
{
	void *p = mmap(NULL, sizeof(struct log_control), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (p == MAP_FAILED)
		exit(1);
	return p;
}

static __attribute__((noinline)) void primary_loop(struct log_control *ctl)
{
	for (uint32_t i = 0; i < RECORDS; i++)
		atomic_fetch_add_explicit(&ctl->written_lsn, 24 + (i & 7), memory_order_relaxed);
}

static __attribute__((noinline)) void standby_loop(struct log_control *ctl)
{
	for (uint32_t i = 0; i < RECORDS; i++)
		atomic_fetch_add_explicit(&ctl->replayed_lsn, 16 + (i & 3), memory_order_relaxed);
}

int main(void)
{
	int fd = memfd_create("control", 0);
	if (fd < 0 || ftruncate(fd, sizeof(struct log_control)))
		return 1;
	struct log_control *ctl = attach_segment(fd);
	ctl->magic = 0x10c5;

	pid_t child = fork();
	if (child < 0)
		return 1;
	if (child == 0) {
		/* Mapping again before dropping the inherited view forces a different address. */
		struct log_control *view = attach_segment(fd);
		munmap(ctl, sizeof *ctl);
		standby_loop(view);
		_exit(0);
	}
	primary_loop(ctl);
	int status;
	if (waitpid(child, &status, 0) != child || status != 0)
		return 1;
	printf("checksum %" PRIu64 "\n", ctl->written_lsn * 31 + ctl->replayed_lsn);
	return 0;
}
