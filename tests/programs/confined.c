// build: cc -O2 -g -pthread -fno-builtin -D_GNU_SOURCE -Wl,-z,now
// confined WAY: confines itself while another thread allocates, and then works on.
#include <dlfcn.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "busy.h"

#define MIB (1UL << 20)
#define ALLOW(name)                                            \
	BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##name, 0, 1), \
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)

enum {
	SMALL_STACK = 1 << 17,
	/* Enough for their site to rest. */
	NR_BLOCKS = 100000,
};

static atomic_long nr_allocated;
static atomic_bool stop;

static void *churn(void *unused)
{
	for (; !stop; nr_allocated++)
		free(malloc(100));
	return unused;
}

static void *work(void *unused)
{
	for (volatile long i = 0; i < 20L * NR_BLOCKS; i++)
		free(malloc(200));
	return unused;
}

static pthread_t start(void *(*function)(void *))
{
	pthread_attr_t attributes;
	pthread_t thread;
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, SMALL_STACK);
	CHECK(pthread_create(&thread, &attributes, function, NULL) == 0);
	return thread;
}

typedef long syscall_function(long number, ...);

/* Like a program's own assembly code, it passes by any preloaded library. */
static syscall_function *unseen_syscall(void)
{
	return dlsym(dlopen("libc.so.6", RTLD_NOW), "syscall");
}

/* What a threaded program needs of glibc, and no more. */
static const struct sock_fprog *strict_filter(void)
{
	static struct sock_filter rules[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
		ALLOW(mmap),
		ALLOW(munmap),
		ALLOW(mprotect),
		ALLOW(brk),
		ALLOW(madvise),
		ALLOW(futex),
		ALLOW(clone),
		ALLOW(clone3),
		ALLOW(exit),
		ALLOW(exit_group),
		ALLOW(wait4),
		ALLOW(rt_sigprocmask),
		ALLOW(set_robust_list),
		ALLOW(rseq),
		ALLOW(execve),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
	};
	static const struct sock_fprog filter = { sizeof(rules) / sizeof(*rules), rules };
	CHECK(unseen_syscall()(SYS_prctl, PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
	return &filter;
}

static void fork_and_try_to_exec(void)
{
	pid_t child = fork();
	if (!child) {
		work(NULL);
		execl("/nonexistent", "nonexistent", NULL);
		_exit(0);
	}
	int status;
	CHECK(waitpid(child, &status, 0) == child && status == 0);
}

static void filter_by_prctl(void)
{
	CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, strict_filter()) == 0);
	fork_and_try_to_exec();
}

static void filter_all_threads(void)
{
	CHECK(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC,
		      strict_filter()) == 0);
	fork_and_try_to_exec();
}

static void filter_unseen(void)
{
	CHECK(unseen_syscall()(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, strict_filter()) == 0);
}

static void filter_announced(void)
{
	CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
	filter_unseen();
}

static void disable_counter(void)
{
	CHECK(prctl(PR_SET_TSC, PR_TSC_SIGSEGV) == 0);
}

static void allocate_within(int resource, size_t limit)
{
	CHECK(setrlimit(resource, &(struct rlimit){ limit, limit }) == 0);
	void *block = mmap(NULL, limit - 32 * MIB, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	CHECK(block != MAP_FAILED);
}

static void limit_address_space(void)
{
	allocate_within(RLIMIT_AS, 64 * MIB);
}

static void fill_a_large_address_space(void)
{
	allocate_within(RLIMIT_AS, 6144 * MIB);
}

static void limit_data(void)
{
	allocate_within(RLIMIT_DATA, 64 * MIB);
}

static void lock_memory(void)
{
	CHECK(mlockall(MCL_CURRENT) == 0);
	struct rusage usage;
	CHECK(getrusage(RUSAGE_SELF, &usage) == 0 && usage.ru_maxrss < 64 * 1024L);
}

static const struct {
	const char *name;
	void (*confine)(void);
} ways[] = {
	{ "filter", filter_by_prctl },
	{ "filter-all-threads", filter_all_threads },
	{ "filter-unseen", filter_unseen },
	{ "filter-announced", filter_announced },
	{ "counter", disable_counter },
	{ "address-space", limit_address_space },
	{ "large-address-space", fill_a_large_address_space },
	{ "data", limit_data },
	{ "lock", lock_memory },
};

int main(int argc, char **argv)
{
	CHECK(argc > 1);
	if (strcmp(argv[1], "preload") == 0)
		return printf("preload: %s\n", getenv("LD_PRELOAD") ?: "") < 0;
	/* A thread's own arena would take 64 MiB. */
	mallopt(M_ARENA_MAX, 1);
	pthread_t other = start(churn);
	while (nr_allocated < NR_BLOCKS)
		usleep(1000);
	for (size_t i = 0; i < sizeof(ways) / sizeof(*ways); i++) {
		if (strcmp(argv[1], ways[i].name) == 0)
			ways[i].confine();
	}
	stop = true;
	return pthread_join(other, NULL) || pthread_join(start(work), NULL);
}
