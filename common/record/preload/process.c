/*
 * Joins the channel. The first wrapper to be called gets here, often before the library's
 * constructor and from inside an allocator or a sanitizer that is still starting. Hence the raw
 * system calls.
 */
#include "common/record/preload/process.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/record/preload/sampler.h"
#include "common/record/preload/tracker.h"

enum {
	DROPS_PER_LIFE_CHECK = 1024,
	MAX_CHANNEL_PATH = 64,
	KERNEL_SIGSET_SIZE = 8,
	MAX_MAIN_STACK = 1 << 30,
};

/* Under a lower limit, the library's mappings might take address space that the program needs. */
#define MIN_ADDRESS_SPACE (UINT64_C(4) << 30)

enum setup_state {
	SETUP_NOT_BEGUN,
	SETUP_UNAVAILABLE, /* under way, or failed */
	SETUP_DONE,
};

extern void *__libc_stack_end;

struct process process;

static _Atomic int attach_state;
static char channel_path[MAX_CHANNEL_PATH];
static uint64_t channel_inode;

/* What the thread that is calling fork() leaves for the child. */
static struct APART {
	uint64_t stamp;
	uintptr_t thread_pointer;
	struct address_range stack;
} forking;

static void *map(size_t size, int flags, int fd)
{
	void *memory = (void *)syscall(SYS_mmap, NULL, size, PROT_READ | PROT_WRITE,
				       flags | MAP_NORESERVE, fd, 0L);
	if (memory == MAP_FAILED)
		return NULL;
	syscall(SYS_madvise, memory, size, MADV_DONTDUMP);
	syscall(SYS_madvise, memory, size, MADV_NOHUGEPAGE);
	return memory;
}

void *process__map_private(size_t size)
{
	return map(size, MAP_PRIVATE | MAP_ANONYMOUS, -1);
}

bool process__can_read(uintptr_t address)
{
	/* The kernel reads the signal set before it rejects the operation. */
	int saved_errno = errno;
	syscall(SYS_rt_sigprocmask, -1, address, NULL, KERNEL_SIGSET_SIZE);
	bool readable = address && errno == EINVAL;
	errno = saved_errno;
	return readable;
}

static struct stat status_of(const char *path)
{
	struct stat status = { 0 };
	syscall(SYS_newfstatat, AT_FDCWD, path, &status, 0);
	return status;
}

static uint64_t resource_limit(int resource)
{
	struct rlimit limit = { .rlim_cur = RLIM_INFINITY };
	syscall(SYS_prlimit64, 0, resource, NULL, &limit);
	return limit.rlim_cur;
}

/* Shells define their own getenv(). */
static void find_channel_path(void)
{
	for (char **entry = environ; *entry; entry++) {
		const char *wanted = CHANNEL_VARIABLE "=";
		const char *text = *entry;
		for (; *wanted && *text == *wanted; text++)
			wanted++;
		for (size_t i = 0; !*wanted && text[i] && i + 1 < sizeof(channel_path); i++)
			channel_path[i] = text[i];
		if (!*wanted)
			return;
	}
}

static struct channel *open_channel(void)
{
	find_channel_path();
	struct stat status = status_of(channel_path);
	if (status.st_size != sizeof(struct channel))
		return NULL;
	channel_inode = status.st_ino;
	int fd = (int)syscall(SYS_openat, AT_FDCWD, channel_path, O_RDWR | O_CLOEXEC);
	if (fd < 0)
		return NULL;
	struct channel *channel = map(sizeof(*channel), MAP_SHARED, fd);
	syscall(SYS_close, fd);
	return channel && channel->settings.magic == CHANNEL_MAGIC ? channel : NULL;
}

bool process__has_room(void)
{
	return resource_limit(RLIMIT_AS) >= MIN_ADDRESS_SPACE &&
	       resource_limit(RLIMIT_DATA) >= MIN_ADDRESS_SPACE;
}

/* The channel's first page stays, for the wrappers of exec. */
static void give_memory_back(struct thread_table *table, enum channel_trouble why)
{
	size_t page_size = getauxval(AT_PAGESZ);
	channel__note_trouble(process.channel, why);
	syscall(SYS_munmap, (char *)process.channel + page_size,
		sizeof(struct channel) - page_size);
	if (table)
		syscall(SYS_munmap, table, sizeof(*table));
	stacks__exit();
}

static bool attach(void)
{
	struct channel *channel = open_channel();
	if (!channel)
		return false;
	channel__end_launch(channel);
	process.channel = channel;
	process.settings = channel->settings;

	struct thread_table *table =
		process__has_room() ? process__map_private(sizeof(*table)) : NULL;
	if (!table || syscall(SYS_madvise, table, sizeof(*table), MADV_WIPEONFORK) ||
	    (process.settings.track_heap && !stacks__init())) {
		give_memory_back(table, TROUBLE_NO_MEMORY);
		return false;
	}
	process.table = table;
	return true;
}

/* The folder has two links, and one for each thread. */
static bool is_only_thread(void)
{
	return status_of("/proc/self/task").st_nlink == 2 + 1;
}

bool process__withdraw(enum channel_trouble why)
{
	int saved_errno = errno;
	struct thread *thread = thread__findnew();
	/* After vfork() the memory is the parent's. */
	bool can_leave = thread && !thread->reporting && syscall(SYS_getpid) == process.image.pid &&
			 is_only_thread();
	if (can_leave) {
		sampler__stop(thread);
		tracker__withdrawn();
		struct thread_table *table = process.table;
		process.table = NULL;
		give_memory_back(table, why);
	}
	errno = saved_errno;
	return can_leave;
}

bool process__can_reach_recorder(void)
{
	/* Like a new program, access() goes by the real user and its capabilities. */
	return channel_inode && status_of(channel_path).st_ino == channel_inode &&
	       access(channel_path, R_OK | W_OK) == 0 &&
	       !(process.channel && process.channel->closed);
}

void process__note_drop(struct thread *thread)
{
	if (thread->nr_dropped++ % DROPS_PER_LIFE_CHECK)
		return;
	int saved_errno = errno;
	bool gone = syscall(SYS_kill, process.settings.recorder_pid, 0) && errno == ESRCH;
	if (gone || process.channel->closed)
		process.table = NULL;
	errno = saved_errno;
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

static struct address_range main_stack(void)
{
	uintptr_t end = ROUND_UP((uintptr_t)__libc_stack_end, getauxval(AT_PAGESZ));
	uint64_t limit = resource_limit(RLIMIT_STACK);
	return (struct address_range){ end - MIN(limit, MAX_MAIN_STACK), end };
}

static void describe_thread(struct thread_facts *facts, struct address_range stack)
{
	facts->tid = (int32_t)syscall(SYS_gettid);
	facts->image = process.image;
	facts->stamp = channel__stamp(&process.settings);
	facts->thread_pointer = (uintptr_t)__builtin_thread_pointer();
	facts->stack_start = stack.start;
	facts->stack_end = stack.end;
	syscall(SYS_prctl, PR_GET_NAME, facts->name);
}

static struct thread *add_thread(struct thread_table *table, struct address_range stack)
{
	struct channel *channel = process.channel;
	int index = claim_slot(channel);
	if (index < 0)
		return NULL;
	struct channel_slot *slot = &channel->slots[index];
	describe_thread(&slot->facts, stack);
	channel->slot_states[index] = SLOT_READY;

	struct thread *thread = &table->threads[index];
	*thread = (struct thread){
		.slot = slot, .stack = stack, .index = index, .libc_tid = thread__libc_tid()
	};
	table->by_tid[thread->libc_tid] = index + 1;
	return thread;
}

/* Runs once after each exec and each fork. */
static struct thread *begin_image(struct thread_table *table)
{
	struct channel *channel = process.channel;
	if (status_of("/proc/self/ns/pid").st_ino != process.settings.pid_namespace) {
		channel__note_trouble(channel, TROUBLE_PID_NAMESPACE);
		return NULL;
	}
	process.image = (struct image_facts){
		.id = ++channel->nr_images,
		.stamp = forking.stamp ? forking.stamp : channel__stamp(&process.settings),
		.parent_id = process.image.id,
		.pid = (int32_t)syscall(SYS_getpid),
		.parent_pid = process.image.pid,
	};
	struct address_range stack = { 0 };
	if (forking.thread_pointer == (uintptr_t)__builtin_thread_pointer())
		stack = forking.stack;
	else if (address_range__holds(main_stack(), (uintptr_t)__builtin_frame_address(0)))
		stack = main_stack();
	forking.stamp = 0;
	struct thread *thread = add_thread(table, stack);
	table->state = SETUP_DONE;
	return thread;
}

static bool begin_setup(_Atomic int *state)
{
	int expected = SETUP_NOT_BEGUN;
	return *state == expected &&
	       atomic_compare_exchange_strong(state, &expected, SETUP_UNAVAILABLE);
}

static struct thread *register_thread(struct address_range stack)
{
	if (environ && begin_setup(&attach_state) && attach())
		attach_state = SETUP_DONE;
	struct thread_table *table = process.table;
	if (!table || process.channel->closed)
		return NULL;
	if (begin_setup(&table->state))
		return begin_image(table);
	/* The child of a vfork() must not take a slot in its parent's name. */
	if (table->state != SETUP_DONE || syscall(SYS_getpid) != process.image.pid)
		return NULL;
	struct thread *thread = thread__find();
	if (!thread)
		return add_thread(table, stack);
	/* A sanitizer's start routine allocated before ours ran. */
	thread->stack = stack;
	return thread;
}

struct thread *thread__register(struct address_range stack)
{
	int saved_errno = errno;
	struct thread *thread = register_thread(stack);
	errno = saved_errno;
	return thread;
}

static void before_fork(void)
{
	struct thread *thread = thread__find();
	if (thread) {
		forking.thread_pointer = (uintptr_t)__builtin_thread_pointer();
		forking.stack = thread->stack;
	}
	forking.stamp = channel__stamp(&process.settings);
}

static void after_fork_in_parent(void)
{
	forking.stamp = 0;
}

static void after_fork_in_child(void)
{
	sampler__start(thread__findnew());
}

__attribute__((constructor)) static void start_process(void)
{
	struct thread *thread = thread__findnew();
	if (!thread)
		return;
	pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
	sampler__start(thread);
}
