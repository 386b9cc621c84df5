/*
 * The calls by which a program confines itself: to less memory, to fewer system calls, or to no
 * time-stamp counter. The library withdraws first, while it still can.
 */

/* Otherwise the headers rename each function to its 64-bit form, and both are needed. */
#undef _FILE_OFFSET_BITS

#include <linux/seccomp.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/record/preload/next.h"
#include "common/record/preload/withdraw.h"

/* `limits` is the soft limit and then the hard one, or NULL. */
static void before_limit(long pid, long resource, const void *limits)
{
	if ((resource == RLIMIT_AS || resource == RLIMIT_DATA) && limits &&
	    (pid == 0 || pid == process.image.pid) && *(const uint64_t *)limits < MIN_ADDRESS_SPACE)
		process__withdraw(TROUBLE_NO_MEMORY);
}

static void confine(enum channel_trouble why)
{
	process.is_confined = true;
	/* The library is still at work only if this is a vfork()'s child, and then in the parent.
	 */
	if (process__withdraw(why) || !process__is_at_work())
		process.has_withdrawn = true;
}

static void before_prctl(long option, long value, long filter)
{
	if (option == PR_SET_SECCOMP && (value == SECCOMP_MODE_STRICT || filter))
		confine(TROUBLE_SECCOMP);
	/* The filter that usually follows may be installed behind the C library's back. */
	if (option == PR_SET_NO_NEW_PRIVS)
		process__withdraw(TROUBLE_SECCOMP);
	if (option == PR_SET_TSC && value == PR_TSC_SIGSEGV)
		confine(TROUBLE_NO_COUNTER);
}

/* libseccomp finds out what the kernel has by calls that must fail. */
static void before_seccomp(long operation, long flags, long filter)
{
	if ((operation == SECCOMP_SET_MODE_STRICT && !flags) ||
	    (operation == SECCOMP_SET_MODE_FILTER && filter))
		confine(TROUBLE_SECCOMP);
}

EXPORTED int setrlimit(__rlimit_resource_t resource, const struct rlimit *limit)
{
	before_limit(0, resource, limit);
	return NEXT(setrlimit)(resource, limit);
}

EXPORTED int setrlimit64(__rlimit_resource_t resource, const struct rlimit64 *limit)
{
	before_limit(0, resource, limit);
	return NEXT(setrlimit64)(resource, limit);
}

EXPORTED int prlimit(pid_t pid, enum __rlimit_resource resource, const struct rlimit *limit,
		     struct rlimit *old)
{
	before_limit(pid, resource, limit);
	return NEXT(prlimit)(pid, resource, limit, old);
}

EXPORTED int prlimit64(pid_t pid, enum __rlimit_resource resource, const struct rlimit64 *limit,
		       struct rlimit64 *old)
{
	before_limit(pid, resource, limit);
	return NEXT(prlimit64)(pid, resource, limit, old);
}

EXPORTED int mlockall(int flags)
{
	return process__lock_memory(NEXT(mlockall), flags);
}

EXPORTED int prctl(int option, ...)
{
	long words[4];
	va_list args;
	va_start(args, option);
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		words[i] = va_arg(args, long);
	va_end(args);
	before_prctl(option, (int)words[0], words[1]);
	return NEXT(prctl)(option, words[0], words[1], words[2], words[3]);
}

/* Not variadic, so that it ends in a jump: a clone() on a new stack must find no frame of ours. */
long any_call(long number, long a, long b, long c, long d, long e, long f) __asm__("syscall");

EXPORTED long any_call(long number, long a, long b, long c, long d, long e, long f)
{
	if (number == SYS_seccomp)
		before_seccomp((int)a, (int)b, c);
	else if (number == SYS_prctl)
		before_prctl((int)a, (int)b, c);
	else if (number == SYS_prlimit64)
		before_limit((int)a, (int)b, (const void *)c);
	else if (number == SYS_setrlimit)
		before_limit(0, (int)a, (const void *)b);
	return NEXT_NAMED(any_call, "syscall")(number, a, b, c, d, e, f);
}
