// build: cc -O2 -g -pthread
// expect: false-sharing
// names: stripes
// about: Two threads take different one-byte spinlocks of one table and do private atomic work
// inside. Most of the cost is charged to the private atomics that follow.

#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>

#ifdef FIXED
#define APART _Alignas(128)
#else
#define APART
#endif

struct stripe {
	APART atomic_flag held;
};
struct owner {
	_Alignas(128) _Atomic int references;
	int stripe;
};

static _Alignas(128) struct stripe stripes[32];
static struct owner owners[2] = { { 1, 4 }, { 1, 6 } };

static void *borrow(void *arg)
{
	struct owner *o = arg;
	struct stripe *s = &stripes[o->stripe];
	for (int i = 0; i < 16000000; i++) {
		while (atomic_flag_test_and_set_explicit(&s->held, memory_order_acquire))
			;
		atomic_fetch_add(&o->references, 1);
		atomic_flag_clear_explicit(&s->held, memory_order_release);
		atomic_fetch_sub(&o->references, 1);
	}
	return NULL;
}

int main(void)
{
	pthread_t t[2];
	for (int i = 0; i < 2; i++)
		if (pthread_create(&t[i], NULL, borrow, &owners[i]))
			return 1;
	for (int i = 0; i < 2; i++)
		pthread_join(t[i], NULL);
	printf("checksum %d\n", owners[0].references + owners[1].references);
	return 0;
}
