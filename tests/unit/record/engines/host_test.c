/* The one question to the host that the running kernel can answer without sampling hardware. */
#include "common/record/engines/host.h"

#include <linux/capability.h>
#include <sys/resource.h>

#include "common/env/sysfs.h"
#include "common/record/kernel/attr.h"
#include "common/record/kernel/refusal.h"
#include "tests/support/unit.h"

enum {
	LIMIT_PAGES = 16
};

static void drop_capabilities(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = { 0 };
	require(syscall(SYS_capset, &header, none) == 0);
}

static bool can_lock(size_t pages)
{
	return host__system.can_lock(host__system.ctx, pages);
}

TEST(the_answer_follows_the_kernels_limits_and_leaves_nothing_locked)
{
	drop_capabilities();
	struct rlimit limit = { LIMIT_PAGES * getpagesize(), LIMIT_PAGES * getpagesize() };
	if (privileges__read("").paranoid < 0 || setrlimit(RLIMIT_MEMLOCK, &limit) || !can_lock(1))
		skip();
	/* The user's other recordings may hold any part of the allowance. */
	size_t allowance = sysfs__number(0, "/proc/sys/kernel/perf_event_mlock_kb") * 1024 /
			   getpagesize() * sysconf(_SC_NPROCESSORS_ONLN);
	assert_false(can_lock(allowance + LIMIT_PAGES + 1));
	for (size_t pages = 1; pages <= LIMIT_PAGES; pages++)
		assert_true(can_lock(pages));
}

RUN_TESTS(cmocka_unit_test(the_answer_follows_the_kernels_limits_and_leaves_nothing_locked))
