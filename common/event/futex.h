/* The operations of the futex system call, as its tracepoint shows them. */
#pragma once

#include <linux/futex.h>
#include <stdbool.h>

/* Headers before Linux 5.14 lack it. */
#ifndef FUTEX_LOCK_PI2
#define FUTEX_LOCK_PI2 13
#endif

enum {
	/* Above every combination of a command and its flags. */
	FUTEX_OPERATIONS_END = FUTEX_CLOCK_REALTIME << 1,
};

/* Whether the call sleeps until another thread releases the word. */
static inline bool futex__is_wait(unsigned int operation)
{
	unsigned int command = operation & FUTEX_CMD_MASK;
	return command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET || command == FUTEX_LOCK_PI ||
	       command == FUTEX_LOCK_PI2 || command == FUTEX_WAIT_REQUEUE_PI;
}
