/*
 * The library's mappings count against a process's limits on memory. Where they would make the
 * program's own calls fail, the library leaves.
 */

/* Otherwise the headers rename each function to its 64-bit form, and both are needed. */
#undef _FILE_OFFSET_BITS

#include <errno.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "common/record/preload/next.h"
#include "common/record/preload/process.h"

static int check_limits(int result)
{
	if (result == 0 && !process__has_room())
		process__withdraw(TROUBLE_NO_MEMORY);
	return result;
}

EXPORTED int setrlimit(__rlimit_resource_t resource, const struct rlimit *limit)
{
	return check_limits(NEXT(setrlimit)(resource, limit));
}

EXPORTED int setrlimit64(__rlimit_resource_t resource, const struct rlimit64 *limit)
{
	return check_limits(NEXT(setrlimit64)(resource, limit));
}

EXPORTED int prlimit(pid_t pid, enum __rlimit_resource resource, const struct rlimit *limit,
		     struct rlimit *old)
{
	return check_limits(NEXT(prlimit)(pid, resource, limit, old));
}

EXPORTED int prlimit64(pid_t pid, enum __rlimit_resource resource, const struct rlimit64 *limit,
		       struct rlimit64 *old)
{
	return check_limits(NEXT(prlimit64)(pid, resource, limit, old));
}

EXPORTED int mlockall(int flags)
{
	int result = NEXT(mlockall)(flags);
	if (result != 0 && errno == ENOMEM && process__withdraw(TROUBLE_LOCKED_MEMORY))
		return NEXT(mlockall)(flags);
	return result;
}
