#include "common/record/preload/withdraw.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/record/preload/grace.h"
#include "common/record/preload/sampler.h"
#include "common/record/preload/stacks.h"
#include "common/record/preload/system.h"
#include "common/record/preload/tracker.h"

static bool has_no_users(const void *ctx UNUSED)
{
	for (size_t i = 0; i < ARRAY_SIZE(process.fork_local->users); i++) {
		if (process.fork_local->users[i].count)
			return false;
	}
	return true;
}

/* Turns all threads away. Returns false if it was not at work, or another thread has done so. */
static bool close_doors(void)
{
	/* After vfork() the memory is the parent's. */
	return process__is_at_work() && syscall(SYS_getpid) == process.image.pid &&
	       atomic_exchange(&process.fork_local->channel, NULL);
}

/* Returns false if a thread may still be inside, as when it is the caller's own. */
static bool wait_until_empty(void)
{
	bool is_empty = grace__wait_for(has_no_users, NULL);
	/* The shadow's users are too many to count. */
	bool was_shadowed = atomic_exchange(&process.fork_local->shadow, NULL);
	return is_empty && (!was_shadowed || grace__wait_for_threads());
}

static void leave_for_good(enum channel_trouble why)
{
	process.has_withdrawn = true;
	bool is_empty = wait_until_empty();
	tracker__withdrawn();
	sampler__stop_all();
	channel__note_trouble(process.channel, why);
	if (is_empty) {
		syscall(SYS_munmap, process.channel, sizeof(struct channel));
		stacks__exit();
	}
}

bool process__withdraw(enum channel_trouble why)
{
	int saved_errno = errno;
	bool withdraws = close_doors();
	if (withdraws)
		leave_for_good(why);
	errno = saved_errno;
	return withdraws;
}

bool process__make_room(void)
{
	return process__is_at_work() && system__limit_of(RLIMIT_AS) != RLIM_INFINITY &&
	       process__withdraw(TROUBLE_NO_MEMORY);
}

static void open_doors(void)
{
	struct fork_local *fork_local = process.fork_local;
	struct shadow *shadow = &process.channel->shadow;
	fork_local->channel = process.channel;
	if (atomic_exchange(&fork_local->missed_a_release, false))
		tracker__doubt_all();
	if (shadow->is_used)
		fork_local->shadow = shadow;
}

/* The kernel leaves memory that cannot be accessed unfilled, but counts it against the limit. */
int process__lock_memory(int (*lock_all)(int), int flags)
{
	if (!(flags & MCL_CURRENT) || !close_doors())
		return lock_all(flags);
	if (wait_until_empty())
		syscall(SYS_mprotect, process.channel, sizeof(struct channel), PROT_NONE);
	int result = lock_all(flags);
	int error = errno;
	syscall(SYS_munlock, process.channel, sizeof(struct channel));
	syscall(SYS_mprotect, process.channel, sizeof(struct channel), PROT_READ | PROT_WRITE);
	if (result != 0 && error == ENOMEM) {
		leave_for_good(TROUBLE_LOCKED_MEMORY);
		return lock_all(flags);
	}
	if (!process.has_withdrawn)
		open_doors();
	errno = error;
	return result;
}
