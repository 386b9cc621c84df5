// build: cc -O2 -g -pthread
// expect: false-sharing
// names: new_entry short_name lock_and_count
// allow: mixed true-sharing
// about: A directory entry's inline name shares a line with its combined lock and count. Lookups
// compare names through a pointer, with no lock; one thread's path ends at the entry that the
// other's passes through.

#include <pthread.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "request.h"

#define OPS 7000000
#define WORK 32

struct entry {
	uint32_t flags, sequence;
	struct entry *hash_next, **hash_back, *parent;
	uint64_t hash_and_length;
	const char *name;
	uint64_t inode, spare;
	char short_name[32];
#ifdef FIXED
	_Alignas(128)
#endif
		union {
		_Atomic uint64_t lock_and_count;
		struct {
			uint32_t lock;
			int32_t count;
		};
	};
	void *operations, *volume;
};
static struct entry *table[64];

static uint64_t name_hash(const char *name, size_t length)
{
	uint64_t h = 0;
	for (size_t i = 0; i < length; i++)
		h = h * 33 + name[i];
	return h << 8 | length;
}

NOINLINE struct entry *new_entry(struct entry *parent, const char *name)
{
	struct entry *e = memset(aligned_alloc(128, sizeof *e), 0, sizeof *e);
	snprintf(e->short_name, sizeof(e->short_name), "%s", name);
	e->name = e->short_name;
	e->parent = parent;
	e->inode = e->hash_and_length = name_hash(name, strlen(name));
	struct entry **slot = &table[(e->hash_and_length >> 8) % 64];
	e->hash_next = *slot;
	return *slot = e;
}

static NOINLINE struct entry *find_child(struct entry *parent, const char *name, size_t length)
{
	uint64_t h = name_hash(name, length);
	for (struct entry *e = table[(h >> 8) % 64]; e; e = e->hash_next)
		if (e->parent == parent && e->hash_and_length == h &&
		    !memcmp(e->name, name, length))
			return e;
	abort();
}

static NOINLINE void change_count(struct entry *e, int64_t by)
{
	uint64_t seen = atomic_load_explicit(&e->lock_and_count, memory_order_relaxed);
	while (!atomic_compare_exchange_weak(&e->lock_and_count, &seen,
					     seen + ((uint64_t)by << 32)))
		;
}

static NOINLINE uint64_t stat_path(const char *path)
{
	struct entry *e = NULL;
	while (*path) {
		size_t length = strcspn(path, "/");
		e = find_child(e, path, length);
		path += length + (path[length] == '/');
	}
	change_count(e, 1);
	uint64_t inode = e->inode;
	change_count(e, -1);
	return inode;
}

static void *worker(void *arg)
{
	uint64_t sum = 0;
	for (uint64_t i = 0; i < OPS; i++)
		sum = hash_request(sum + stat_path(arg && i % 16 ? "srv/spool/job" : "srv/spool"),
				   WORK);
	return (void *)sum;
}

int main(void)
{
	new_entry(new_entry(new_entry(NULL, "srv"), "spool"), "job");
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
