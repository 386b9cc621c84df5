// build: cc -O2 -g -pthread
// expect: true-sharing
// names: new_lock_object shared_refs
// avoid: split-lock
// about: Two interpreter threads call a query method on one object that neither owns, so each push
// and pop changes its shared reference count. FIXED exempts the object from counting.

#include <pthread.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "dict.h"

#define OPS 4000000
#define WORK 80

struct value;
struct kind {
	uint64_t (*query)(struct value *);
	struct dict_node **attributes;
};
struct value {
	uintptr_t owner_thread;
	uint32_t exempt, local_refs;
	_Atomic intptr_t shared_refs;
	const struct kind *kind;
};
struct lock_object {
	struct value head;
	_Atomic uint8_t held;
};

static __thread char thread_mark;

static inline void change_refs(struct value *v, int by)
{
	if (v->exempt)
		return;
	if (v->owner_thread == (uintptr_t)&thread_mark)
		v->local_refs += by;
	else
		atomic_fetch_add(&v->shared_refs, by * 4);
}

static uint64_t lock_is_held(struct value *v)
{
	return ((struct lock_object *)v)->held;
}
static struct kind lock_kind = { lock_is_held };
static struct value *the_lock;

NOINLINE struct value *new_lock_object(void)
{
	struct lock_object *lock = aligned_alloc(64, 64);
	*lock = (struct lock_object){ { (uintptr_t)&thread_mark, 0, 1, 0, &lock_kind }, 0 };
#ifdef FIXED
	lock->head.exempt = 1;
#endif
	return &lock->head;
}

enum {
	HASH_NAME,
	PUSH_GLOBAL,
	FIND_METHOD,
	CALL,
	POP,
	RETURN
};

__attribute__((noipa)) uint64_t evaluate(const uint8_t *code, uint64_t accumulator)
{
	struct value *stack[8], **top = stack;
	for (;;)
		switch (*code++) {
		case HASH_NAME:
			accumulator = hash_request(accumulator, WORK);
			break;
		case PUSH_GLOBAL:
			change_refs(*top++ = the_lock, 1);
			break;
		case FIND_METHOD:
			accumulator +=
				dict_find(top[-1]->kind->attributes, accumulator % DICT_KEYS);
			break;
		case CALL:
			accumulator += top[-1]->kind->query(top[-1]);
			break;
		case POP:
			change_refs(*--top, -1);
			break;
		default:
			return accumulator;
		}
}

static void *worker(void *arg)
{
	static const uint8_t code[] = { HASH_NAME, PUSH_GLOBAL, FIND_METHOD, CALL, POP, RETURN };
	uint64_t result = (uintptr_t)arg;
	for (uint64_t i = 0; i < OPS; i++)
		result = evaluate(code, result + i);
	return (void *)result;
}

int main(void)
{
	lock_kind.attributes = dict_build();
	the_lock = new_lock_object();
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
