/*
 * Each thread's own CPUs are written to a ledger before it is moved. The ledger is shared with a
 * guard process, which sleeps on a pipe until the recorder is gone and then releases whatever the
 * ledger still holds.
 *
 * Threads and processes born during a hold inherit it. The kernel hands out IDs in order, so the
 * release looks at each ID given out since the hold began and adopts those of the held families.
 */
#include "common/record/experiments/affinity.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "common/base/file.h"
#include "common/env/sysfs.h"
#include "common/record/target/procfs.h"

enum {
	MAX_CPUS = 8192, /* the kernel's own limit */
	MAX_HELD_THREADS = 16384,
	LEDGER_ENTRIES = 2 * MAX_HELD_THREADS, /* the rest is for those born during a hold */
	MAX_ADOPTION_PASSES = 64,
	DEFAULT_PID_MAX = 32768,
};

struct cpu_mask {
	cpu_set_t sets[MAX_CPUS / CPU_SETSIZE];
};

struct held_thread {
	int32_t pid;
	int32_t tid;
	struct cpu_mask own;
};

struct ledger {
	bool holding;
	int32_t last_id; /* the newest thread ID that has been looked at */
	struct cpu_mask one_cpu;
	size_t len;
	struct held_thread threads[LEDGER_ENTRIES];
};

struct affinity {
	struct ledger *ledger;
	pid_t guard;
	int lifeline_fd;
};

static bool get_mask(int32_t tid, struct cpu_mask *mask)
{
	return sched_getaffinity(tid, sizeof(*mask), mask->sets) == 0;
}

static bool set_mask(int32_t tid, const struct cpu_mask *mask)
{
	return sched_setaffinity(tid, sizeof(*mask), mask->sets) == 0;
}

static int32_t read_newest_id(void)
{
	AUTO_FREE char *text = file__read_text("/proc/loadavg");
	const char *last = text ? strrchr(text, ' ') : NULL;
	return last ? (int32_t)strtol(last, NULL, 10) : 0;
}

/* The guard must never see a length that covers a half-written entry. */
static const struct held_thread *enter(struct ledger *ledger, int32_t pid, int32_t tid,
				       const struct cpu_mask *own)
{
	if (ledger->len == LEDGER_ENTRIES)
		return NULL;
	struct held_thread *thread = &ledger->threads[ledger->len];
	*thread = (struct held_thread){ pid, tid, *own };
	__atomic_store_n(&ledger->len, ledger->len + 1, __ATOMIC_RELEASE);
	return thread;
}

static bool let_go(const struct ledger *ledger, int32_t tid, const struct cpu_mask *own)
{
	struct cpu_mask current;
	return get_mask(tid, &current) && !memcmp(&current, &ledger->one_cpu, sizeof(current)) &&
	       memcmp(&current, own, sizeof(current)) != 0 && set_mask(tid, own);
}

static const struct held_thread *find_thread(const struct ledger *ledger, int32_t tid)
{
	for (size_t i = 0; i < ledger->len; i++)
		if (ledger->threads[i].tid == tid)
			return &ledger->threads[i];
	return NULL;
}

static const struct held_thread *find_process(const struct ledger *ledger, int32_t pid)
{
	for (size_t i = 0; i < ledger->len; i++)
		if (ledger->threads[i].pid == pid)
			return &ledger->threads[i];
	return NULL;
}

/* Returns whether the thread was held. /proc names the process that made it, not the thread. */
static bool adopt(struct ledger *ledger, int32_t tid)
{
	int32_t pid = find_thread(ledger, tid) ? -1 : procfs__process_of(tid);
	if (pid < 0)
		return false;
	const struct held_thread *relative =
		find_process(ledger, pid) ?: find_process(ledger, procfs__parent_of(tid));
	if (!relative)
		return false;
	enter(ledger, pid, tid, &relative->own);
	return let_go(ledger, tid, &relative->own);
}

static bool adopt_newborn(struct ledger *ledger)
{
	int32_t newest = read_newest_id();
	int64_t limit = newest < ledger->last_id
				? sysfs__number(DEFAULT_PID_MAX, "/proc/sys/kernel/pid_max")
				: INT32_MAX;
	bool any = false;
	while (newest < limit && ledger->last_id != newest) {
		ledger->last_id = (int32_t)((ledger->last_id + 1) % limit);
		any |= adopt(ledger, ledger->last_id);
	}
	return any;
}

static void release(struct ledger *ledger)
{
	if (!ledger->holding)
		return;
	for (size_t i = 0; i < ledger->len; i++)
		let_go(ledger, ledger->threads[i].tid, &ledger->threads[i].own);
	/* One that was still held may have made another meanwhile. */
	for (int pass = 0; pass < MAX_ADOPTION_PASSES && adopt_newborn(ledger); pass++)
		;
	ledger->holding = false;
}

/* Its own session and name keep it out of reach of what is aimed at the recorder. */
__attribute__((noreturn)) static void run_guard(struct ledger *ledger, int lifeline_fd)
{
	sigset_t all;
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	setsid();
	prctl(PR_SET_NAME, "affinity-guard");
	dup2(lifeline_fd, STDIN_FILENO);
	closefrom(STDOUT_FILENO);

	char nothing;
	while (read(STDIN_FILENO, &nothing, 1) > 0)
		;
	release(ledger);
	_exit(EXIT_SUCCESS);
}

struct error *affinity__new(struct affinity **result)
{
	AUTO(affinity) *affinity = xmalloc(sizeof(*affinity));
	*affinity = (struct affinity){ .lifeline_fd = -1 };
	void *ledger = mmap(NULL, sizeof(struct ledger), PROT_READ | PROT_WRITE,
			    MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (ledger == MAP_FAILED)
		return error__system(errno, "cannot map the list of threads");
	affinity->ledger = ledger;

	int lifeline[2];
	if (pipe2(lifeline, O_CLOEXEC) != 0)
		return error__system(errno, "cannot make a pipe");
	AUTO_CLOSE int guard_end = lifeline[0];
	affinity->lifeline_fd = lifeline[1];
	affinity->guard = fork();
	if (affinity->guard < 0)
		return error__system(errno, "cannot start the process that restores affinity");
	if (affinity->guard == 0)
		run_guard(ledger, guard_end);
	*result = TAKE(affinity);
	return NULL;
}

void affinity__free(struct affinity *affinity)
{
	if (!affinity)
		return;
	if (affinity->ledger) {
		release(affinity->ledger);
		munmap(affinity->ledger, sizeof(*affinity->ledger));
	}
	cleanup__close(&affinity->lifeline_fd);
	if (affinity->guard > 0)
		TEMP_FAILURE_RETRY(waitpid(affinity->guard, NULL, 0));
	free(affinity);
}

/* The highest, which is the one that a program is least likely to choose for itself. */
static void choose_cpu(struct ledger *ledger)
{
	const struct cpu_mask *allowed = &ledger->threads[0].own;
	size_t cpu = MAX_CPUS - 1;
	while (cpu && !CPU_ISSET_S(cpu, sizeof(*allowed), allowed->sets))
		cpu--;
	CPU_ZERO_S(sizeof(ledger->one_cpu), ledger->one_cpu.sets);
	CPU_SET_S(cpu, sizeof(ledger->one_cpu), ledger->one_cpu.sets);
}

bool affinity__hold(struct affinity *affinity, const struct idset *pids)
{
	struct ledger *ledger = affinity->ledger;
	ledger->len = 0;
	ledger->last_id = read_newest_id();
	vec__for_each(pid, pids) {
		AUTO_IDSET tids = { 0 };
		procfs__list_threads(*pid, &tids);
		vec__for_each(tid, &tids) {
			struct cpu_mask own;
			if (get_mask(*tid, &own))
				enter(ledger, *pid, *tid, &own);
		}
	}
	if (!ledger->len || ledger->len > MAX_HELD_THREADS)
		return false;

	choose_cpu(ledger);
	__atomic_store_n(&ledger->holding, true, __ATOMIC_SEQ_CST);
	bool any = false;
	for (size_t i = 0; i < ledger->len; i++)
		any |= set_mask(ledger->threads[i].tid, &ledger->one_cpu);
	ledger->holding = any;
	return any;
}

void affinity__release(struct affinity *affinity)
{
	release(affinity->ledger);
}

void affinity__add_newborn(struct affinity *affinity, int32_t pid, int32_t tid, int32_t parent_tid)
{
	struct ledger *ledger = affinity->ledger;
	const struct held_thread *parent = find_thread(ledger, parent_tid);
	if (!parent || find_thread(ledger, tid))
		return;
	enter(ledger, pid, tid, &parent->own);
	if (!ledger->holding)
		let_go(ledger, tid, &parent->own);
}
