// build: cc -O2 -g -pthread -D_GNU_SOURCE
// signal_manners CASE: checks one promise about signals, and prints the address that it works on.
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "busy.h"

static long watched;
static long unwatched;
static volatile sig_atomic_t nr_caught[NSIG];
static char *program;

static void work(void)
{
	hammer(&watched, BUSY_MS);
	printf("%d %p\n", getpid(), (void *)&watched);
	fflush(stdout);
}

static void count(int signal)
{
	nr_caught[signal]++;
}

static void handlers(void)
{
	for (int signal = 1; signal < NSIG; signal++) {
		struct sigaction old;
		if (sigaction(signal, &(struct sigaction){ .sa_handler = count }, &old) == 0)
			CHECK(old.sa_handler == SIG_DFL || old.sa_handler == SIG_IGN);
	}
	work();
	raise(SIGRTMIN);
	for (int signal = 1; signal < NSIG; signal++)
		CHECK(nr_caught[signal] == (signal == SIGRTMIN));
}

static void *work_masked(void *all)
{
	sigset_t before = { 0 }, after = { 0 }, pending;
	pthread_sigmask(SIG_SETMASK, NULL, &before);
	work();
	pthread_sigmask(SIG_SETMASK, NULL, &after);
	CHECK(memcmp(&before, &after, sizeof(before)) == 0 && sigismember(&after, SIGPROF));
	CHECK(sigpending(&pending) == 0 && sigisemptyset(&pending));
	CHECK(sigtimedwait(all, NULL, &(struct timespec){ 0, 1000000 }) < 0 && errno == EAGAIN);
	int signal;
	raise(SIGUSR1);
	CHECK(sigwait(all, &signal) == 0 && signal == SIGUSR1);
	return NULL;
}

static void masks(void)
{
	sigset_t all;
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, NULL);
	pthread_t thread;
	CHECK(pthread_create(&thread, NULL, work_masked, &all) == 0);
	pthread_join(thread, NULL);
}

static void linger(int signal)
{
	hammer(&unwatched, BUSY_MS);
	count(signal);
}

/* Below the stack is a guard, and a second signal's frame would not fit. */
static void alternate_stack(void)
{
	size_t page = getpagesize();
	size_t size = (getauxval(AT_MINSIGSTKSZ) ?: 2048) + 1024;
	char *memory =
		mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	CHECK(mprotect(memory, page, PROT_NONE) == 0);
	CHECK(sigaltstack(&(stack_t){ .ss_sp = memory + page, .ss_size = size }, NULL) == 0);
	struct sigaction action = { .sa_handler = linger, .sa_flags = SA_ONSTACK }, kept;
	CHECK(sigaction(SIGUSR1, &action, NULL) == 0 && sigaction(SIGUSR1, NULL, &kept) == 0);
	CHECK(kept.sa_mask.__val[0] == 0);
	work();
	for (size_t i = 0; i < size; i++)
		CHECK(memory[page + i] == 0);
	raise(SIGUSR1);
	CHECK(nr_caught[SIGUSR1] == 1);
}

static void expect_alternate_stack(void *start, int flags)
{
	stack_t seen;
	CHECK(sigaltstack(NULL, &seen) == 0 && seen.ss_sp == start && seen.ss_flags == flags);
}

/* The sampler's own alternate stack does not show. */
static void own_alternate_stack(void)
{
	static char large[1 << 16], small[6144];
	expect_alternate_stack(NULL, SS_DISABLE);
	CHECK(sigaltstack(&(stack_t){ .ss_sp = large, .ss_size = sizeof(large) }, NULL) == 0);
	expect_alternate_stack(large, 0);
	work();
	CHECK(sigaltstack(&(stack_t){ .ss_sp = small, .ss_size = sizeof(small) }, NULL) == 0);
	expect_alternate_stack(small, 0);
	CHECK(sigaltstack(&(stack_t){ .ss_flags = SS_DISABLE }, NULL) == 0);
	expect_alternate_stack(NULL, SS_DISABLE);
}

/* Calls nothing, since even the loader's lazy binding would not fit. */
static void spin(void)
{
	while (!nr_caught[0])
		__atomic_fetch_add(&watched, 1, __ATOMIC_RELAXED);
}

static void *spin_in_a_coroutine(void *unused)
{
	static ucontext_t caller, coroutine;
	size_t page = getpagesize();
	char *guard =
		mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	CHECK(mprotect(guard, page, PROT_NONE) == 0 && getcontext(&coroutine) == 0);
	coroutine.uc_stack = (stack_t){ .ss_sp = guard + page, .ss_size = 512 };
	coroutine.uc_link = &caller;
	makecontext(&coroutine, spin, 0);
	CHECK(swapcontext(&caller, &coroutine) == 0);
	return unused;
}

static void small_stacks(void)
{
	pthread_t thread;
	CHECK(pthread_create(&thread, NULL, spin_in_a_coroutine, NULL) == 0);
	for (clock_t end = clock() + BUSY_MS * (CLOCKS_PER_SEC / 1000); clock() < end;)
		usleep(1000);
	nr_caught[0] = 1;
	pthread_join(thread, NULL);
	own_alternate_stack();
}

static void timers(void)
{
	signal(SIGPROF, count);
	signal(SIGRTMIN, count);
	setitimer(ITIMER_PROF, &(struct itimerval){ .it_value.tv_usec = 10000 }, NULL);
	timer_t timer;
	struct sigevent event = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGRTMIN };
	CHECK(timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer) == 0);
	timer_settime(timer, 0, &(struct itimerspec){ .it_value.tv_nsec = 10000000 }, NULL);
	while (!nr_caught[SIGPROF] || !nr_caught[SIGRTMIN])
		work();
	work();
	CHECK(nr_caught[SIGPROF] == 1 && nr_caught[SIGRTMIN] == 1);
}

/* No handler can restart these calls, and many ticks fall inside them. */
static void blocking_calls(void)
{
	int epoll = epoll_create1(0);
	struct timespec moment = { 0, 1000 };
	struct epoll_event event;
	for (int64_t end = cpu_time_ms() + BUSY_MS; cpu_time_ms() < end;) {
		CHECK(nanosleep(&moment, NULL) == 0);
		CHECK(ppoll(NULL, 0, &moment, NULL) == 0);
		CHECK(epoll_wait(epoll, &event, 1, 0) == 0);
	}
	errno = EDOM;
	hammer(&watched, BUSY_MS);
	CHECK(*(volatile int *)&errno == EDOM);
	work();
}

static void *spin_until_cancelled(void *asynchronous)
{
	if (asynchronous)
		pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
	for (;;) {
		__atomic_fetch_add(&unwatched, 1, __ATOMIC_RELAXED);
		if (!asynchronous)
			pause();
	}
}

static void cancellation(void)
{
	for (long round = 0; round < 4; round++) {
		pthread_t thread;
		void *result;
		CHECK(pthread_create(&thread, NULL, spin_until_cancelled, (void *)(round % 2)) ==
		      0);
		usleep(10000);
		CHECK(pthread_cancel(thread) == 0 && pthread_join(thread, &result) == 0);
		CHECK(result == PTHREAD_CANCELED);
	}
	work();
}

static void fork_and_exec(void)
{
	pid_t child = fork();
	work();
	if (!child)
		execlp(program, program, "handlers", NULL);
	int status;
	CHECK(waitpid(child, &status, 0) == child && status == 0);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*check)(void);
	} cases[] = {
		{ "handlers", handlers },
		{ "masks", masks },
		{ "alternate-stack", alternate_stack },
		{ "small-stacks", small_stacks },
		{ "timers", timers },
		{ "blocking-calls", blocking_calls },
		{ "cancellation", cancellation },
		{ "fork-and-exec", fork_and_exec },
	};
	program = argv[0];
	for (size_t i = 0; argc == 2 && i < sizeof(cases) / sizeof(cases[0]); i++) {
		if (strcmp(argv[1], cases[i].name) == 0) {
			cases[i].check();
			return 0;
		}
	}
	return 2;
}
