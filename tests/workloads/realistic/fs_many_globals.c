// build: cc -O2 -g -pthread
// expect: false-sharing
// names: sent received
// about: 160 globals are each falsely shared in a function of their own. None takes 1% of the time;
// together they take nearly all of it.

#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>

struct traffic {
	_Alignas(128) _Atomic uint64_t sent;
#ifdef FIXED
	_Alignas(128)
#endif
		_Atomic uint64_t received;
};

#define FOUR(X, n) X(n##0) X(n##1) X(n##2) X(n##3)
#define SIXTEEN(X, n) FOUR(X, n##0) FOUR(X, n##1) FOUR(X, n##2) FOUR(X, n##3)
#define EIGHTY(X, n) \
	SIXTEEN(X, n##0) SIXTEEN(X, n##1) SIXTEEN(X, n##2) SIXTEEN(X, n##3) SIXTEEN(X, n##4)
#define ALL(X) EIGHTY(X, 0) EIGHTY(X, 1)

#define DEFINE(n)                                                      \
	static struct traffic port_##n;                                \
	static void serve_##n(int sends)                               \
	{                                                              \
		for (int i = 0; i < 20000; i++)                        \
			sends ? port_##n.sent++ : port_##n.received++; \
	}
#define LIST(n) serve_##n,

ALL(DEFINE)
static void (*const ports[])(int) = { ALL(LIST) };

static struct {
	_Alignas(128) _Atomic int round;
} reached[2];

static void *work(void *arg)
{
	int me = arg != NULL;
	for (int round = 1; round <= 3200; round++) {
		ports[round % 160](me);
		reached[me].round = round;
		while (reached[!me].round < round)
			;
	}
	return NULL;
}

int main(void)
{
	pthread_t other;
	if (pthread_create(&other, NULL, work, &other))
		return 1;
	work(NULL);
	pthread_join(other, NULL);
	printf("checksum %llu\n", (unsigned long long)port_0000.sent);
	return 0;
}
