// build: cc -O2 -g -pthread -fPIC -shared -l:Scrt1.o -Wl,-e,_start
// expect: false-sharing
// names: codec_usage blocks_packed blocks_expanded
// about: The contended struct is a static variable of a library that is loaded with dlopen and
// unloaded before exit; the file is built to be both that library and the program.

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include "workload.h"

#define BLOCKS SCALED(70000000u)

/* The library half. */

struct usage {
	_Atomic uint64_t blocks_packed;
	APART _Atomic uint64_t blocks_expanded;
};

static _Alignas(128) struct usage codec_usage;

#ifndef FIXED
_Static_assert(sizeof(struct usage) <= 64, "both counters are on one line");
#endif

uint64_t plugin_encode(uint64_t block)
{
	atomic_fetch_add_explicit(&codec_usage.blocks_packed, 1, memory_order_relaxed);
	return block * 0x9e3779b97f4a7c15u + 1;
}

uint64_t plugin_decode(uint64_t block)
{
	atomic_fetch_add_explicit(&codec_usage.blocks_expanded, 1, memory_order_relaxed);
	return (block ^ block >> 29) + 7;
}

uint64_t plugin_calls(uint64_t weight)
{
	return codec_usage.blocks_packed * weight + codec_usage.blocks_expanded;
}

/* The program half. Naming an interpreter makes a shared object runnable (glibc). */

#if defined(__x86_64__)
#define LOADER "/lib64/ld-linux-x86-64.so.2"
#elif defined(__aarch64__)
#define LOADER "/lib/ld-linux-aarch64.so.1"
#endif
__attribute__((used, section(".interp"))) static const char loader[] = LOADER;

typedef uint64_t (*entry_fn)(uint64_t);

struct job {
	entry_fn fn;
	uint64_t result;
};

static void *run_job(void *arg)
{
	struct job *j = arg;
	entry_fn fn = j->fn;
	uint64_t v = 3;
	for (uint32_t i = 0; i < BLOCKS; i++)
		v = fn(v);
	j->result = v;
	return NULL;
}

int main(void)
{
	char *self = realpath("/proc/self/exe", NULL);
	void *lib = self ? dlopen(self, RTLD_NOW | RTLD_LOCAL) : NULL;
	if (!lib)
		return 1;
	struct job jobs[2] = { { .fn = (entry_fn)dlsym(lib, "plugin_encode") },
			       { .fn = (entry_fn)dlsym(lib, "plugin_decode") } };
	entry_fn calls = (entry_fn)dlsym(lib, "plugin_calls");
	if (!jobs[0].fn || !jobs[1].fn || !calls || calls == plugin_calls) {
		fputs("unexpected layout\n", stderr); /* the library must be a second mapping */
		return 2;
	}
	pthread_t a, b;
	if (pthread_create(&a, NULL, run_job, &jobs[0]) ||
	    pthread_create(&b, NULL, run_job, &jobs[1]))
		return 1;
	pthread_join(a, NULL);
	pthread_join(b, NULL);
	printf("checksum %llu\n",
	       (unsigned long long)(jobs[0].result ^ jobs[1].result ^ calls(31)));
	dlclose(lib);
	free(self);
	return 0;
}
