#include "common/record/preload/process.h"

#include <errno.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/record/preload/link.h"
#include "common/record/preload/next.h"
#include "common/record/preload/sampler.h"
#include "common/record/preload/seccomp.h"
#include "common/record/preload/stacks.h"
#include "common/record/preload/system.h"

enum {
	DROPS_PER_LIFE_CHECK = 1024,
	MAX_MAIN_STACK = 1 << 30,
};

extern void *__libc_stack_end;

static struct shadow *_Atomic no_shadow;
struct process process = { .shadow = &no_shadow };

static atomic_bool has_tried_to_load;

/* What the thread that is calling fork() leaves for the child. */
static struct APART {
	uint64_t stamp;
	uintptr_t thread_pointer;
	struct thread thread;
} forking;

static uint32_t libc_tid(void)
{
	/* The ID of a thread's clock is its inverted thread ID above three bits of flags. */
	clockid_t clock = 0;
	pthread_getcpuclockid(pthread_self(), &clock);
	return (uint32_t)(~clock >> 3);
}

/* The recorder clears the slot of a thread that has ended, whose ID may come round again. */
static bool is_thread(const struct thread *thread, uint32_t tid)
{
	return thread->libc_tid == tid && thread->slot->facts.tid;
}

struct thread *thread__find(void)
{
	struct thread *threads = process.fork_local->threads;
	uint32_t tid = libc_tid();
	uint32_t hint = process.fork_local->thread_hints[tid % THREAD_HINTS];
	if (!hint)
		return NULL;
	if (is_thread(&threads[hint - 1], tid))
		return &threads[hint - 1];
	for (uint32_t index = 0; index < process.channel->nr_slots_used; index++) {
		if (is_thread(&threads[index], tid))
			return &threads[index];
	}
	return NULL;
}

/* Returns its index, or -1. */
static int claim_slot(struct channel *channel)
{
	for (uint32_t index = 0; index < CHANNEL_NR_SLOTS; index++) {
		uint8_t state = SLOT_FREE;
		if (channel->slot_states[index] != SLOT_FREE ||
		    !atomic_compare_exchange_strong(&channel->slot_states[index], &state,
						    SLOT_CLAIMED))
			continue;
		uint32_t used = channel->nr_slots_used;
		while (used <= index &&
		       !atomic_compare_exchange_weak(&channel->nr_slots_used, &used, index + 1))
			;
		return (int)index;
	}
	channel__note_trouble(channel, TROUBLE_TOO_MANY_THREADS);
	return -1;
}

static struct thread *add_thread(int32_t tid, struct address_range stack)
{
	struct channel *channel = process.channel;
	int index = claim_slot(channel);
	if (index < 0)
		return NULL;
	struct thread *thread = &process.fork_local->threads[index];
	*thread = (struct thread){ .slot = &channel->slots[index],
				   .stack = stack,
				   .libc_tid = libc_tid() };
	struct thread_facts *facts = &channel->slots[index].facts;
	facts->tid = tid;
	facts->stamp = channel__stamp(&process.settings);
	facts->thread_pointer = (uintptr_t)__builtin_thread_pointer();
	facts->stack_start = stack.start;
	facts->stack_end = stack.end;
	if (process.settings.timer_ns)
		syscall(SYS_prctl, PR_GET_NAME, facts->name);
	channel->slot_states[index] = SLOT_READY;
	process.fork_local->thread_hints[thread->libc_tid % THREAD_HINTS] = index + 1;
	return thread;
}

struct thread *thread__findnew(void)
{
	return thread__find() ?: add_thread((int32_t)libc_tid(), (struct address_range){ 0 });
}

void thread__begin(struct address_range stack)
{
	if (!process__enter())
		return;
	/* A sanitizer's start routine may have allocated before ours ran. */
	struct thread *thread = thread__find() ?: add_thread((int32_t)libc_tid(), stack);
	if (thread) {
		thread->stack = stack;
		sampler__start(thread);
	}
	process__leave();
}

static struct address_range main_stack(void)
{
	uintptr_t end = ROUND_UP((uintptr_t)__libc_stack_end, getauxval(AT_PAGESZ));
	uint64_t limit = system__limit_of(RLIMIT_STACK);
	return (struct address_range){ end - MIN(limit, MAX_MAIN_STACK), end };
}

static void add_first_thread(void)
{
	bool has_forked = forking.thread_pointer == (uintptr_t)__builtin_thread_pointer();
	struct address_range stack = has_forked ? forking.thread.stack : main_stack();
	if (!has_forked && !address_range__holds(stack, (uintptr_t)__builtin_frame_address(0)))
		stack = (struct address_range){ 0 };
	struct thread *thread = add_thread((int32_t)syscall(SYS_gettid), stack);
	if (thread && has_forked) {
		thread->own_signal_stack = forking.thread.own_signal_stack;
		thread->programs_signal_stack = forking.thread.programs_signal_stack;
	}
}

static void decline(enum channel_trouble why)
{
	link__send_hello(&process.settings, &process.image, -1, why);
}

/* Runs once after each exec and each fork. */
static void join(void)
{
	if (system__status_of("/proc/self/ns/pid").st_ino != process.settings.pid_namespace) {
		decline(TROUBLE_PID_NAMESPACE);
		return;
	}
	process.image = (struct image_facts){
		.stamp = forking.stamp ?: channel__stamp(&process.settings),
		.parent_stamp = process.image.stamp,
		.pid = (int32_t)syscall(SYS_getpid),
		.parent_pid = process.image.pid,
	};
	forking.stamp = 0;
	/* In the parent's place, because a signal handler may have forked in the middle of a
	 * report. */
	int fd;
	process.channel = link__create_channel(process.channel, &fd);
	if (!process.channel) {
		decline(TROUBLE_NO_CHANNEL);
		return;
	}
	add_first_thread();
	if (link__send_hello(&process.settings, &process.image, fd, 0))
		process.fork_local->channel = process.channel;
	else
		syscall(SYS_munmap, process.channel, sizeof(struct channel));
}

static struct fork_local *map_tables(void)
{
	if (system__limit_of(RLIMIT_AS) < MIN_ADDRESS_SPACE ||
	    system__limit_of(RLIMIT_DATA) < MIN_ADDRESS_SPACE)
		return NULL;
	struct fork_local *fork_local = system__map_private(sizeof(*fork_local));
	if (!fork_local || syscall(SYS_madvise, fork_local, sizeof(*fork_local), MADV_WIPEONFORK))
		return NULL;
	return !process.settings.track_heap || stacks__init() ? fork_local : NULL;
}

/* Runs once after each exec. Until it has counted the filters, it makes only a loader's calls. */
static void load(void)
{
	next__examine_operators();
	if (!link__read_settings(&process.settings))
		return;
	process.is_confined =
		seccomp__count_filters(OWN_STATUS) != process.settings.nr_seccomp_filters;
	if (process.is_confined)
		return;
	process.fork_local = map_tables();
	if (!process.fork_local) {
		decline(TROUBLE_NO_MEMORY);
		return;
	}
	process.shadow = &process.fork_local->shadow;
	sampler__init();
}

static bool is_first_try(atomic_bool *has_tried)
{
	return !*has_tried && !atomic_exchange(has_tried, true);
}

/* The first wrapper to be called gets here, often before the library's constructor. */
static void try_to_join(void)
{
	int saved_errno = errno;
	if (environ && is_first_try(&has_tried_to_load))
		load();
	if (process.fork_local && !process.has_withdrawn &&
	    is_first_try(&process.fork_local->has_tried_to_join))
		join();
	errno = saved_errno;
}

static _Atomic uint32_t *own_user_count(void)
{
	uint64_t index = hash__bits((uintptr_t)__builtin_thread_pointer(), USER_COUNT_BITS);
	return &process.fork_local->users[index].count;
}

bool process__enter(void)
{
	if (!process__is_at_work())
		try_to_join();
	if (process__is_at_work()) {
		++*own_user_count();
		if (process__is_at_work())
			return true;
		--*own_user_count();
	}
	return false;
}

void process__leave(void)
{
	--*own_user_count();
}

void process__note_trouble(enum channel_trouble trouble)
{
	if (!process__enter())
		return;
	channel__note_trouble(process.channel, trouble);
	process__leave();
}

void process__note_drop(struct thread *thread)
{
	if (thread->nr_dropped++ % DROPS_PER_LIFE_CHECK)
		return;
	int saved_errno = errno;
	bool gone = syscall(SYS_kill, process.settings.recorder_pid, 0) && errno == ESRCH;
	if (gone)
		process.channel->closed = true;
	errno = saved_errno;
}

static void before_fork(void)
{
	if (!process__enter())
		return;
	const struct thread *thread = thread__find();
	if (thread) {
		forking.thread_pointer = (uintptr_t)__builtin_thread_pointer();
		forking.thread = *thread;
	}
	forking.stamp = channel__stamp(&process.settings);
	process__leave();
}

static void after_fork_in_parent(void)
{
	forking.stamp = 0;
}

static void start_sampling(void)
{
	if (!process__enter())
		return;
	sampler__start(thread__findnew());
	process__leave();
}

__attribute__((constructor)) static void start_process(void)
{
	start_sampling();
	if (process__is_at_work())
		pthread_atfork(before_fork, after_fork_in_parent, start_sampling);
}
