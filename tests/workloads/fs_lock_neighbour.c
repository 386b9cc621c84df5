// build: cc -O2 -g -pthread
// expect: false-sharing
// names: kv_engine journal_mutex trace_filter
// about: A pthread mutex that only one thread ever takes shares a line with a setting that another
// thread keeps reading, so every write happens inside libc.

#include <inttypes.h>
#include <pthread.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include "workload.h"

#define APPENDS SCALED(30000000u)
#define LOOKUPS SCALED(200000000u)

struct engine {
	pthread_mutex_t journal_mutex;
	APART volatile uint64_t trace_filter;
	_Alignas(128) uint64_t journal_end;
};

struct engine kv_engine = { .journal_mutex = PTHREAD_MUTEX_INITIALIZER, .trace_filter = 0xff };

#ifndef FIXED
_Static_assert(offsetof(struct engine, trace_filter) + 8 <= 64,
	       "mutex and setting are on one line");
#endif

static void *append_loop(void *arg)
{
	for (uint32_t i = 0; i < APPENDS; i++) {
		pthread_mutex_lock(&kv_engine.journal_mutex);
		kv_engine.journal_end += 32 + (i & 63);
		pthread_mutex_unlock(&kv_engine.journal_mutex);
	}
	return arg;
}

static void *lookup_loop(void *arg)
{
	uint64_t key = 9, traced = 0;
	for (uint32_t i = 0; i < LOOKUPS; i++) {
		key = key * 6364136223846793005u + 1;
		traced += ((key >> 40) & kv_engine.trace_filter) == 0;
	}
	*(uint64_t *)arg = traced;
	return NULL;
}

int main(void)
{
	uint64_t traced = 0;
	pthread_t a, b;
	if (pthread_create(&a, NULL, append_loop, NULL) ||
	    pthread_create(&b, NULL, lookup_loop, &traced))
		return 1;
	pthread_join(a, NULL);
	pthread_join(b, NULL);
	printf("checksum %" PRIu64 "\n", kv_engine.journal_end * 31 + traced);
	return 0;
}
