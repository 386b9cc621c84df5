#include "common/record/kernel/refusal.h"

#include <errno.h>

#include "tests/support/fake_host.h"
#include "tests/support/unit.h"

TEST(each_refusal_names_its_remedy)
{
	static const struct {
		struct privileges privileges;
		int code;
		bool kernel;
		int pid;
		const char *remedy;
	} cases[] = {
		{ { .paranoid = 4 }, EACCES, false, 0, "perf_event_paranoid=2" },
		{ { .paranoid = 2 }, EACCES, true, 0, "perf_event_paranoid=1" },
		{ { .paranoid = 1 }, EACCES, false, -1, "perf_event_paranoid=0" },
		{ { .paranoid = 3, .seccomp = true }, EACCES, false, 0, "perf_event_paranoid=2" },
		{ { .paranoid = 3, .seccomp = true }, EPERM, false, 0, "--cap-add PERFMON" },
		{ { .paranoid = 2, .seccomp = true }, ENOSYS, false, 0, "--cap-add PERFMON" },
		{ { .paranoid = 2 }, ENOSYS, false, 0, "CONFIG_PERF_EVENTS" },
		{ { .paranoid = 2 }, EACCES, false, 77, "process 77 belongs to another user" },
		{ { .paranoid = 2, .perfmon = true }, EACCES, true, 0, "security module" },
		{ { .paranoid = 4, .perfmon = true, .seccomp = true },
		  EACCES,
		  false,
		  0,
		  "not enough" },
		{ { .paranoid = 2 }, EMFILE, false, 0, "ulimit -n" },
	};
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct perf_event_attr attr = { .exclude_kernel = !cases[i].kernel };
		struct error *err =
			refusal__explain(&cases[i].privileges, cases[i].code, &attr, cases[i].pid);
		assert_int_equal(err->code, cases[i].code);
		assert_fails(err, cases[i].remedy);
	}
	assert_fails(refusal__of_mmap(EPERM, 2 << 20), "ulimit -l 2048");
}

TEST(capabilities_inside_a_user_namespace_do_not_count)
{
	AUTO(fake_host) *host = fake_host__new("x86_64", "");
	fake_host__write(host, "proc/sys/kernel/perf_event_paranoid", "-1");
	fake_host__write(host, "proc/self/uid_map", "0 0 4294967295");
	assert_true(privileges__read(host->root).perfmon);
	assert_int_equal(privileges__read(host->root).paranoid, -1);
	fake_host__write(host, "proc/self/uid_map", "0 1000 1");
	assert_false(privileges__read(host->root).perfmon);
}

RUN_TESTS(cmocka_unit_test(each_refusal_names_its_remedy),
	  cmocka_unit_test(capabilities_inside_a_user_namespace_do_not_count))
