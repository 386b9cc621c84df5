/* Counts the requests, bytes and errors in a web server's log, with one thread for each part. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define WORKERS 2
#define ENTRIES 4096
#define PASSES 6000

struct entry {
	uint16_t status;
	uint32_t size;
};

/* Atomic, so that another thread could show progress. Each worker has its own. */
struct worker_stats {
	_Atomic uint64_t requests;
	_Atomic uint64_t bytes_sent;
	_Atomic uint64_t errors;
};

static struct entry log_entries[ENTRIES];
static struct worker_stats stats[WORKERS] __attribute__((aligned(64)));

static void *scan_log(void *arg)
{
	struct worker_stats *own = arg;
	for (int pass = 0; pass < PASSES; pass++) {
		for (int i = 0; i < ENTRIES; i++) {
			own->requests++;
			own->bytes_sent += log_entries[i].size;
			if (log_entries[i].status >= 500)
				own->errors++;
		}
	}
	return NULL;
}

int main(void)
{
	for (int i = 0; i < ENTRIES; i++)
		log_entries[i] =
			(struct entry){ .status = i % 50 ? 200 : 503, .size = 100 + i % 900 };

	pthread_t threads[WORKERS];
	for (int i = 0; i < WORKERS; i++)
		if (pthread_create(&threads[i], NULL, scan_log, &stats[i]))
			return EXIT_FAILURE;

	unsigned long long requests = 0;
	unsigned long long errors = 0;
	for (int i = 0; i < WORKERS; i++) {
		pthread_join(threads[i], NULL);
		requests += stats[i].requests;
		errors += stats[i].errors;
	}
	printf("%llu requests, %llu errors\n", requests, errors);
}
