#include "common/resolve/binary/jit_hint.h"

#include <sys/mman.h>

#include "common/base/paths.h"
#include "tests/support/scratch_folder.h"
#include "tests/support/unit.h"

enum {
	PID = 7,
	MAP_SIZE = 0x1000,
};

#define HINT_WITH(...) hint_with((const char *[]){ __VA_ARGS__, "//anon", NULL })

/* For a process that maps these as code. Its perf map is looked for below the current folder. */
static const char *hint_with(const char *const *paths)
{
	static const struct env env;
	AUTO(machine) *machine = machine__new(&env, &(struct machine_options){ .symfs = "." });
	for (uint64_t start = MAP_SIZE; *paths; paths++, start <<= 4) {
		struct mmap_record mmap = { .pid = PID,
					    .start = start,
					    .size = MAP_SIZE,
					    .prot = PROT_READ | PROT_EXEC,
					    .flags = MAP_PRIVATE,
					    .path = *paths };
		machine__update(machine, &(struct record){ .kind = RECORD_MMAP, .mmap = mmap });
	}
	return jit_hint__for(machine__findnew_thread(machine, PID, PID)->process);
}

TEST(a_runtime_is_known_by_its_program_or_library)
{
	assert_contains(HINT_WITH("/usr/bin/node"), "Node with --perf-basic-prof");
	assert_contains(HINT_WITH("/opt/app", "/usr/lib/libnode.so.108"), "--perf-basic-prof");
	assert_contains(HINT_WITH("/bin/deno (deleted)"), "--v8-flags=--perf-basic-prof");
	assert_contains(HINT_WITH("/app/server", "/app/libcoreclr.so"), "DOTNET_PerfMapEnabled=1");
	assert_contains(HINT_WITH("/usr/bin/python3.13"), "-X perf");
}

TEST(a_compiler_comes_before_the_interpreter_that_loads_it)
{
	assert_contains(HINT_WITH("/usr/bin/python3.12", "/jdk/libjvm.so"), "DumpPerfMapAtExit");
}

TEST(other_programs_get_no_flag)
{
	assert_contains(HINT_WITH("/usr/bin/python3.11"), "/tmp/perf-PID.map");
	assert_contains(HINT_WITH("/usr/bin/node_exporter"), "/tmp/perf-PID.map");
}

TEST(a_process_that_has_a_map_gets_no_hint)
{
	assert_ok(path__make_parents("tmp/"));
	FILE *map = fopen("tmp/perf-7.map", "w");
	require(map);
	fputs("10000 10 JS:*spin\n", map);
	fclose(map);
	assert_null(HINT_WITH("/usr/bin/node"));
}

RUN_TESTS(scratch_test(a_runtime_is_known_by_its_program_or_library),
	  scratch_test(a_compiler_comes_before_the_interpreter_that_loads_it),
	  scratch_test(other_programs_get_no_flag),
	  scratch_test(a_process_that_has_a_map_gets_no_hint))
