// build: cc -O2 -g -pthread -D_GNU_SOURCE -ldl
/* Bumps a counter for some milliseconds, in each of the ways that the recorder must follow. */
#include <dlfcn.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bumper.h"

enum {
	PAGE_BYTES = 65536,
	CROWD = 1000,
	SMALL_STACK_BYTES = 256 * 1024,
};

static uint64_t counters[2] __attribute__((aligned(64)));
static __thread volatile uint64_t own_counter;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t all_born;
static long work_ms;

void plugin_entry(uint64_t *counter, long ms);

/* For when this file is built as a library. */
void plugin_entry(uint64_t *counter, long ms)
{
	bump(counter, ms);
}

static void *bump_in_thread(void *counter)
{
	bump(counter, work_ms);
	return NULL;
}

static void threads(void)
{
	pthread_t other;
	pthread_create(&other, NULL, bump_in_thread, &counters[1]);
	bump(&counters[0], work_ms);
	pthread_join(other, NULL);
}

/* One thread is there from the start, and another is born for each line of input. */
static void serve(void)
{
	pthread_t thread;
	pthread_create(&thread, NULL, bump_in_thread, &counters[0]);
	announce("ready", NULL);
	for (int c; (c = getchar()) != EOF;)
		if (c == '\n')
			pthread_create(&thread, NULL, bump_in_thread, &counters[1]);
}

static void forks(void)
{
	pid_t child = fork();
	bump(&counters[child == 0], work_ms);
	if (child)
		waitpid(child, NULL, 0);
}

static void plugins(void)
{
	static const char *const paths[] = { "./first.so", "./second.so" };
	for (int i = 0; i < 2; i++) {
		void *library = dlopen(paths[i], RTLD_NOW);
		void (*entry)(uint64_t *, long) = library ? dlsym(library, "plugin_entry") : NULL;
		if (!entry)
			exit(EXIT_FAILURE);
		entry(&counters[i], work_ms);
		dlclose(library);
	}
}

/* Adds to the word at its first argument as often as its second says. */
#if defined(__aarch64__)
static const uint32_t generated[] = { 0xf9400002, 0x91000442, 0xf9000002,
				      0xf1000421, 0x54ffff81, 0xd65f03c0 };
#else
static const uint8_t generated[] = { 0xf0, 0x48, 0xff, 0x07, 0x48, 0xff, 0xce, 0x75, 0xf7, 0xc3 };
#endif

static void jit(void)
{
	char *page =
		mmap(NULL, PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	memcpy(page, generated, sizeof(generated));
	mprotect(page, PAGE_BYTES, PROT_READ | PROT_EXEC);
	__builtin___clear_cache(page, page + sizeof(generated));
	announce("code", page);
	FOR_CPU_MS(work_ms)
	{
		((void (*)(uint64_t *, long))page)(&counters[0], BUMPS_PER_LOOK);
	}
}

static void thread_local_counter(void)
{
	announce("own", &own_counter);
	FOR_CPU_MS(work_ms)
	{
		for (int i = 0; i < BUMPS_PER_LOOK; i++)
			own_counter++;
	}
}

/* At -O0 a leaf keeps its argument below the stack pointer, and the load overwrites the address. */
__attribute__((noinline)) static uint64_t leaf_reader(const volatile uint64_t *counter)
{
	uint64_t sum = 0;
	for (int i = 0; i < 1000 * BUMPS_PER_LOOK; i++)
		sum += *counter;
	return sum;
}

static void leaf(void)
{
	FOR_CPU_MS(work_ms)
	{
		counters[1] += leaf_reader(&counters[0]);
	}
}

__attribute__((noinline)) static void locking(void)
{
	announce("lock", &lock);
	announce("locking", locking);
	FOR_CPU_MS(work_ms)
	{
		for (int i = 0; i < BUMPS_PER_LOOK; i++) {
			pthread_mutex_lock(&lock);
			pthread_mutex_unlock(&lock);
		}
	}
}

static void *wait_then_bump(void *counter)
{
	pthread_barrier_wait(&all_born);
	return bump_in_thread(counter);
}

static void crowd(void)
{
	static pthread_t all[CROWD];
	pthread_attr_t attr;
	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, SMALL_STACK_BYTES);
	pthread_barrier_init(&all_born, NULL, CROWD);
	for (int i = 0; i < CROWD; i++)
		if (pthread_create(&all[i], &attr, wait_then_bump, &counters[i % 2]))
			exit(EXIT_FAILURE);
	for (int i = 0; i < CROWD; i++)
		pthread_join(all[i], NULL);
}

static void *allocate(void *unused)
{
	void *volatile block = malloc(1);
	free(block);
	return unused;
}

/* For each line of input: short-lived threads and processes, then some work. */
static void churn(void)
{
	while (getchar() != EOF) {
		for (int i = 0; i < CROWD; i++) {
			pthread_t thread;
			pthread_create(&thread, NULL, allocate, NULL);
			pthread_join(thread, NULL);
			if (fork() == 0)
				_exit(EXIT_SUCCESS);
			wait(NULL);
		}
		bump(&counters[0], work_ms);
		announce("done", NULL);
	}
}

/* Keeps a recognisable value in a register and on the stack. */
static void secret(void)
{
	uint64_t value = 0x7465726365736568 + (uint64_t)(work_ms < 0);
	volatile uint64_t on_stack = value;
	FOR_CPU_MS(work_ms)
	{
		for (int i = 0; i < BUMPS_PER_LOOK; i++) {
			__asm__ volatile("" : "+r"(value));
			__atomic_fetch_add(&counters[0], 1, __ATOMIC_RELAXED);
		}
	}
	counters[1] = on_stack;
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} ways[] = {
		{ "threads", threads }, { "serve", serve },	{ "forks", forks },
		{ "plugins", plugins }, { "jit", jit },		{ "tls", thread_local_counter },
		{ "leaf", leaf },	{ "locking", locking }, { "crowd", crowd },
		{ "churn", churn },	{ "secret", secret },
	};
	for (size_t i = 0; argc == 3 && i < sizeof(ways) / sizeof(ways[0]); i++) {
		if (strcmp(argv[1], ways[i].name) != 0)
			continue;
		work_ms = strtol(argv[2], NULL, 10);
		announce("counters", counters);
		ways[i].run();
		announce("finished", NULL);
		return EXIT_SUCCESS;
	}
	return EXIT_FAILURE;
}
