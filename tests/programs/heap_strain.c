// build: cc -O2 -g -pthread -no-pie -fno-builtin -fno-optimize-sibling-calls -D_GNU_SOURCE
// heap_strain MODE ...: uses the heap in ways that are hard on a tracker. Prints as heap_sites
// does.
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "busy.h"

#define SITE static __attribute__((noinline))
#define USE(block, size) use(__func__, block, size)

enum {
	NR_BLOCKS = 1000
};

static void use(const char *function, void *block, size_t size)
{
	hammer(block, BUSY_MS);
	printf("%s %d %p %zu\n", function, getpid(), block, size);
	fflush(stdout);
}

SITE void *churn(void *rounds)
{
	void *blocks[NR_BLOCKS];
	for (long round = 0; round < (long)rounds; round++) {
		for (size_t i = 0; i < NR_BLOCKS; i++)
			blocks[i] = malloc(16 + i % 200);
		for (size_t i = 0; i < NR_BLOCKS; i++)
			free(blocks[i]);
	}
	return NULL;
}

static void await_success(pid_t child)
{
	int status;
	CHECK(waitpid(child, &status, 0) == child && status == 0);
}

static void map_in_handler(int signal)
{
	/* NOLINTNEXTLINE(bugprone-signal-handler): programs do it, so the tracker must bear it. */
	munmap(mmap(NULL, signal, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), signal);
}

static void start_children(void)
{
	pid_t child = fork();
	if (!child) {
		churn((void *)1);
		_exit(0);
	}
	await_success(child);
	/* NOLINTNEXTLINE(clang-analyzer-security.insecureAPI.vfork) */
	child = vfork();
	if (!child) {
		execlp("true", "true", NULL);
		_exit(1);
	}
	await_success(child);
	CHECK(posix_spawnp(&child, "true", NULL, NULL, (char *[]){ "true", NULL }, environ) == 0);
	await_success(child);
	CHECK(system("true") == 0);
}

/* More threads than there are slots come and go, among signals, forks and execs. */
SITE void storm(void)
{
	signal(SIGALRM, map_in_handler);
	setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 500 }, { 0, 500 } }, NULL);
	pthread_t busy;
	CHECK(pthread_create(&busy, NULL, churn, (void *)300) == 0);
	for (int i = 0; i < 10; i++)
		start_children();
	pthread_join(busy, NULL);
	for (int i = 0; i < 5000; i++) {
		CHECK(pthread_create(&busy, NULL, malloc, (void *)8) == 0);
		pthread_join(busy, NULL);
	}
	setitimer(ITIMER_REAL, &(struct itimerval){ 0 }, NULL);
	USE(malloc(48), 48);
}

SITE void load_plugin(const char *path)
{
	void *plugin = dlopen(path, RTLD_NOW | RTLD_LOCAL);
	CHECK(plugin);
	long *(*allocate)(void) = dlsym(plugin, "plugin_allocate");
	USE(allocate(), 3 * sizeof(long));
	CHECK(dlclose(plugin) == 0);
}

/* The first is unloaded while the second holds an object. */
static void use_two_plugins(const char *first_path, const char *second_path)
{
	void *first = dlopen(first_path, RTLD_NOW | RTLD_LOCAL);
	void *second = dlopen(second_path, RTLD_NOW | RTLD_LOCAL);
	CHECK(first && second);
	void *(*make)(void) = dlsym(first, "plugin_make");
	void (*drop)(void *) = dlsym(first, "plugin_drop");
	drop(make());
	make = dlsym(second, "plugin_make");
	drop = dlsym(second, "plugin_drop");
	void *object = make();
	CHECK(dlclose(first) == 0);
	drop(object);
	puts("survived");
}

SITE void after_closing(const char *program)
{
	if (program) {
		closefrom(STDERR_FILENO + 1);
		execl(program, program, "close", NULL);
	}
	USE(malloc(56), 56);
}

/* Blocks of this size are always reported. */
static void fill_the_log(void)
{
	for (int i = 0; i < 1200000; i++)
		free(malloc(100000));
}

SITE void *while_stopped(size_t size)
{
	return malloc(size);
}

/* The recorder misses that a block is freed and that another takes its address. */
SITE void stop_recorder(void)
{
	void *old = malloc(4000);
	USE(old, 4000);
	kill(getppid(), SIGSTOP);
	fill_the_log();
	free(old);
	void *new = while_stopped(4000);
	kill(getppid(), SIGCONT);
	CHECK(new == old);
	usleep(200 * 1000);
	use("nameless", new, 4000);
}

static void kill_recorder(void)
{
	pid_t recorder = getppid();
	kill(recorder, SIGKILL);
	while (getppid() == recorder)
		usleep(1000);
	fill_the_log();
	start_children();
	puts("survived");
}

int main(int argc, char **argv)
{
	CHECK(argc > 1);
	if (strcmp(argv[1], "storm") == 0)
		storm();
	for (int i = 2; strcmp(argv[1], "plugins") == 0 && i < argc; i++)
		load_plugin(argv[i]);
	if (strcmp(argv[1], "two-plugins") == 0)
		use_two_plugins(argv[2], argv[3]);
	if (strcmp(argv[1], "close") == 0)
		after_closing(argv[2]);
	if (strcmp(argv[1], "stop-recorder") == 0)
		stop_recorder();
	if (strcmp(argv[1], "kill-recorder") == 0)
		kill_recorder();
}
