/*
 * Has two threads take a step each, again and again, and prints a score that depends only on
 * whether their two addresses share a line. So tests can tell a good patch without timing it.
 */
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include "busy.h"
#include "pin.h"

enum {
	RACE_MS = 250,
	STEPS_PER_LOOK = 10000,
	SCORE_TOGETHER = 100,
	SCORE_APART = 400,
};

struct rival {
	void *(*step)(int who); /* returns the address that it used */
	int who;
	uintptr_t address;
};

static inline void *bump(long *counter)
{
	__atomic_fetch_add(counter, 1, __ATOMIC_RELAXED);
	return counter;
}

/* Only a recording needs the program to last. */
static inline void *keep_stepping(void *arg)
{
	struct rival *rival = (struct rival *)arg;
	void *(*volatile step)(int) = rival->step;
	int who = rival->who;
	pin(pthread_self(), who);
	while (getenv("C2C_PRELOAD_CHANNEL") && cpu_time_ms() < RACE_MS) {
		for (int i = 0; i < STEPS_PER_LOOK; i++)
			step(who);
	}
	rival->address = (uintptr_t)step(who);
	return NULL;
}

/* Returns whether they were apart. */
static inline int race(void *(*step)(int who))
{
	struct rival rivals[2] = { { step, 0, 0 }, { step, 1, 0 } };
	pthread_t threads[2];
	int apart;
	for (int i = 0; i < 2; i++)
		CHECK(pthread_create(&threads[i], NULL, keep_stepping, &rivals[i]) == 0);
	for (int i = 0; i < 2; i++)
		pthread_join(threads[i], NULL);
	apart = rivals[0].address / 64 != rivals[1].address / 64;
	printf("score %d\n", apart ? SCORE_APART : SCORE_TOGETHER);
	return apart;
}
