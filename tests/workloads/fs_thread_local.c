// build: cc -O2 -g -pthread
// expect: false-sharing
// names: mailbox posted handled
// about: One thread hands another a pointer into its own thread-local variable.

#include <stdatomic.h>

#include "workload.h"

#define STEPS SCALED(40000000U)

struct inbox {
	_Atomic uint64_t handled;
	APART _Atomic uint64_t posted;
};

static _Thread_local _Alignas(128) struct inbox mailbox;

static void *post(void *arg)
{
	struct inbox *inbox = arg;
	for (uint32_t i = 0; i < STEPS; i++)
		atomic_fetch_add_explicit(&inbox->posted, 1, memory_order_relaxed);
	return NULL;
}

int main(void)
{
	pthread_t poster;
	if (pthread_create(&poster, NULL, post, &mailbox))
		return 1;
	for (uint32_t i = 0; i < STEPS; i++)
		atomic_fetch_add_explicit(&mailbox.handled, 1, memory_order_relaxed);
	pthread_join(poster, NULL);
}
