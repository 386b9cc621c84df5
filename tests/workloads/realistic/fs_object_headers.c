// build: cc -O2 -g -pthread
// expect: false-sharing
// names: instantiate
// about: Tiny calloc'd objects carry a reference count in a hidden word before the object pointer;
// each thread retains and releases only its own objects, which alternate in memory.

#include <pthread.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "request.h"

#define OPS 6000000
#define WORK 48

struct object;
struct class_info {
	uint64_t (*describe)(struct object *, uint64_t);
	size_t size;
};
struct object {
	const struct class_info *isa;
};

static uint64_t describe_plain(struct object *self, uint64_t salt)
{
	return hash_request(salt + self->isa->size, WORK);
}
static const struct class_info plain_class = { describe_plain, sizeof(struct object) };

__attribute__((noipa)) struct object *instantiate(const struct class_info *class)
{
#ifdef FIXED
	intptr_t *block = memset(aligned_alloc(128, 128), 0, 128);
#else
	intptr_t *block = calloc(1, sizeof(intptr_t) + class->size);
#endif
	struct object *o = (struct object *)(block + 1);
	o->isa = class;
	return o;
}

static inline void adjust(struct object *o, int by)
{
	intptr_t *count = (intptr_t *)o - 1, seen = __atomic_load_n(count, __ATOMIC_RELAXED);
	while (!__atomic_compare_exchange_n(count, &seen, seen + by, 0, __ATOMIC_ACQ_REL,
					    __ATOMIC_RELAXED))
		;
}
NOINLINE void retain(struct object *o)
{
	adjust(o, 1);
}
NOINLINE void release(struct object *o)
{
	adjust(o, -1);
}

static struct object *objects[8];

static void *worker(void *arg)
{
	uint64_t h = (uintptr_t)arg;
	for (uint64_t i = 0; i < OPS; i++) {
		struct object *o = objects[(h >> 9 & 3) * 2 + (uintptr_t)arg];
		retain(o);
		h = o->isa->describe(o, h + i);
		release(o);
	}
	return (void *)h;
}

int main(void)
{
	for (int i = 0; i < 8; i++)
		objects[i] = instantiate(&plain_class);
	pthread_t threads[2];
	uintptr_t sum = 0;
	for (uintptr_t i = 0; i < 2; i++)
		if (pthread_create(&threads[i], NULL, worker, (void *)i))
			return 1;
	for (int i = 0; i < 2; i++) {
		void *result;
		pthread_join(threads[i], &result);
		sum = sum * 31 + (uintptr_t)result;
	}
	printf("checksum %llu\n", (unsigned long long)sum);
}
