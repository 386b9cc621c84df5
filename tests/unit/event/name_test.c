#include <linux/hw_breakpoint.h>

#include "common/event/name.h"
#include "tests/support/unit.h"

#define assert_named(name, ...) check_name(name, (struct perf_event_attr){ __VA_ARGS__ })

static void check_name(const char *name, struct perf_event_attr attr)
{
	AUTO(evlist) *evlist = evlist__new();
	assert_string_equal(evlist__add(evlist, &attr, NULL)->name, name);
}

static void assert_base(uint32_t type, const char *name, const char *base)
{
	AUTO(evlist) *evlist = evlist__new();
	struct event *event = evlist__add(evlist, &(struct perf_event_attr){ .type = type }, name);
	AUTO_FREE char *found = xstrndup(name, event_name__base_length(event));
	assert_string_equal(found, base);
}

TEST(a_recorded_name_is_kept_exactly_and_made_safe)
{
	AUTO(evlist) *evlist = evlist__new();
	const struct perf_event_attr attr = { .exclude_kernel = 1, .precise_ip = 3 };
	const char *name = "cpu/mem-loads,ldlat=30/P";
	assert_string_equal(evlist__add(evlist, &attr, name)->name, name);
	assert_string_equal(evlist__add(evlist, &attr, "a\033b")->name, "a?b");
}

TEST(each_type_has_its_base_name)
{
	assert_named("cycles", .type = PERF_TYPE_HARDWARE);
	assert_named("ref-cycles", .config = UINT64_C(8) << 32 | PERF_COUNT_HW_REF_CPU_CYCLES);
	assert_named("dummy", .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY);
	assert_named("L1-dcache-loads", .type = PERF_TYPE_HW_CACHE);
	assert_named("LLC-store-misses", .type = PERF_TYPE_HW_CACHE, .config = 0x10102);
	assert_named("raw 0x1cd", .type = PERF_TYPE_RAW, .config = 0x1cd);
	assert_named("mem:0x1000:rw", .type = PERF_TYPE_BREAKPOINT, .bp_addr = 0x1000,
		     .bp_type = HW_BREAKPOINT_RW);
	assert_named("unknown tracepoint id=0x2a", .type = PERF_TYPE_TRACEPOINT, .config = 42);
	assert_named("unknown event PMU=11 config=0x0", .type = 11);
	assert_named("unknown event PMU=0 config=0x63", .config = 99);
}

TEST(modifiers_give_privilege_then_precision_then_host)
{
	assert_named("cycles:upp", .exclude_kernel = 1, .exclude_hv = 1, .precise_ip = 2);
	assert_named("cycles:kh", .exclude_user = 1);
	assert_named("cycles:ppp", .precise_ip = 3);
	assert_named("cycles:G", .exclude_host = 1);
	assert_named("raw 0x0:kupH", .type = PERF_TYPE_RAW, .exclude_hv = 1, .precise_ip = 1,
		     .exclude_guest = 1);
}

TEST(only_modifiers_are_left_off_a_base_name)
{
	assert_base(PERF_TYPE_HARDWARE, "cycles:upp", "cycles");
	assert_base(PERF_TYPE_HARDWARE, "cycles", "cycles");
	assert_base(PERF_TYPE_RAW, "cpu/mem-loads,ldlat=30/Pu", "cpu/mem-loads,ldlat=30/");
	assert_base(PERF_TYPE_RAW, "cpu/mem-stores/", "cpu/mem-stores/");
	assert_base(PERF_TYPE_RAW, "LOAD_LATENCY:ldlat=64", "LOAD_LATENCY:ldlat=64");
	assert_base(PERF_TYPE_RAW, "uk", "uk");
	assert_base(PERF_TYPE_TRACEPOINT, "probe:keep", "probe:keep");
	assert_base(PERF_TYPE_TRACEPOINT, "probe:keep:k", "probe:keep");
}

RUN_TESTS(cmocka_unit_test(a_recorded_name_is_kept_exactly_and_made_safe),
	  cmocka_unit_test(each_type_has_its_base_name),
	  cmocka_unit_test(modifiers_give_privilege_then_precision_then_host),
	  cmocka_unit_test(only_modifiers_are_left_off_a_base_name))
