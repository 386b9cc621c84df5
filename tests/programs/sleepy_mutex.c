// build: cc -O2 -g -pthread
/* A second thread sleeps on `gate` while the first holds it. Prints the lock's address. */
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

enum {
	ROUNDS = 4,
	HOLD_US = 100000,
};

static pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;

static void *pass_gate(void *unused)
{
	pthread_mutex_lock(&gate);
	pthread_mutex_unlock(&gate);
	return unused;
}

int main(void)
{
	printf("%p\n", (void *)&gate);
	for (int round = 0; round < ROUNDS; round++) {
		pthread_t waiter;
		pthread_mutex_lock(&gate);
		if (pthread_create(&waiter, NULL, pass_gate, NULL) != 0)
			return 1;
		usleep(HOLD_US);
		pthread_mutex_unlock(&gate);
		pthread_join(waiter, NULL);
	}
	return 0;
}
