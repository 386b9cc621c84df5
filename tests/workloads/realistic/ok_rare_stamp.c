// build: cc -O2 -g -pthread
// expect: clean
// names:
// about: One thread reads a limit all the time; the other stamps its neighbour once in about 40 us.
// The reader spends its life on the line, yet padding gains nothing.

#include <pthread.h>
#include <stdint.h>
#include <stdio.h>

static struct {
	_Alignas(128) volatile uint64_t limit;
	volatile uint64_t stamp;
	_Alignas(128) volatile int done;
} config;

static void *stamp_now_and_then(void *arg)
{
	uint64_t x = 1;
	while (!config.done) {
		for (int i = 0; i < 32000; i++)
			x = x * 6364136223846793005u + 1;
		config.stamp = x;
	}
	return arg;
}

int main(void)
{
	pthread_t writer;
	if (pthread_create(&writer, NULL, stamp_now_and_then, NULL))
		return 1;
	uint64_t sum = 0;
	for (uint64_t i = 0; i < 2500000000u; i++)
		sum += config.limit;
	config.done = 1;
	pthread_join(writer, NULL);
	printf("checksum %llu\n", (unsigned long long)sum);
	return 0;
}
