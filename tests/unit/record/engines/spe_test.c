#include "common/data/spe/packet.h"
#include "tests/unit/record/engines/expect.h"

#define MIDR_FILE "sys/devices/system/cpu/cpu0/regs/identification/midr_el1"
#define NEOVERSE_N1 "0x00000000410fd0c0"
#define NEOVERSE_N3 "0x00000000410fd8e0"
#define KIB ((size_t)1024)
#define SPE(code, period) .type = 8, .config = (code), .sample_period = (period)

static int spe_driver(const struct open_call *call)
{
	return call->attr.type == 8 && call->attr.freq ? EINVAL : 0;
}

static struct fake_host *new_neoverse(void)
{
	struct fake_host *host = fake_host__new("aarch64", "");
	fake_host__write(host, "sys/devices/system/cpu/online", "0-4095");
	fake_host__add_pmu(host, "arm_spe_0",
			   "type 8;cpumask 0-4095;caps/min_interval 1024;format/ts_enable config:0;"
			   "format/pa_enable config:1;format/load_filter config:33;"
			   "format/store_filter config:34;format/min_latency config2:0-11;"
			   "format/inv_event_filter config3:0-63");
	fake_host__write(host, MIDR_FILE, NEOVERSE_N1);
	host->rule = spe_driver;
	return host;
}

TEST(root_gets_physical_addresses_and_context_switches)
{
	AUTO(fake_host) *host = new_neoverse();
	expect_plan(host, "spe", 2);
	expect_event(host, 0, "arm_spe_0/ts_enable=1,pa_enable=1,load_filter=1,store_filter=1/",
		     SPE(0x600000003, 32768),
		     .sample_type = BASIC_FIELDS | PERF_SAMPLE_WEIGHT | PERF_SAMPLE_PHYS_ADDR);
	expect_cpus(host, 0, "0-4095");
	assert_true(host->plan.undecoded);
	assert_true(host->plan.events.items[0].uses_aux);
	expect_event(host, 1, "dummy:u", .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY,
		     .sample_period = 1, USER_ONLY, .context_switch = 1,
		     .sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
				    PERF_SAMPLE_CPU);
}

TEST(an_ordinary_user_samples_slow_loads)
{
	AUTO(fake_host) *host = new_neoverse();
	fake_host__drop_privileges(host);
	vec__push(&host->options.events, "spe-load");
	host->options.load_latency = 30;
	host->options.period = 300;
	expect_plan(host, "spe", 2);
	expect_event(host, 0, "arm_spe_0/ts_enable=1,load_filter=1,min_latency=30/u",
		     SPE(0x200000001, 1024), .config2 = 30, USER_ONLY,
		     .sample_type = BASIC_FIELDS | PERF_SAMPLE_WEIGHT);
}

TEST(a_frequency_becomes_a_period_and_times_are_always_on)
{
	AUTO(fake_host) *host = new_neoverse();
	vec__push(&host->options.events, "arm_spe_0/store_filter/");
	host->options.frequency_hz = 1000;
	expect_plan(host, "spe", 2);
	expect_event(host, 0, "arm_spe_0/store_filter/", SPE(0x400000001, 1073664),
		     .sample_type = BASIC_FIELDS | PERF_SAMPLE_WEIGHT | PERF_SAMPLE_PHYS_ADDR);
	host->options.events.items[0] = "arm_spe_0/inv_event_filter=2/";
	assert_fails(fake_host__plan(host), "cannot set config3");
}

TEST(the_timer_takes_over_without_packets_or_without_a_file)
{
	AUTO(fake_host) *host = new_neoverse();
	host->options.needs_samples = true;
	expect_plan(host, "timer", 1);
	assert_contains(host->plan.reason, "only from a file");
	host->options.needs_samples = false;
	host->barren = true;
	expect_plan(host, "timer", 1);
	assert_contains(host->plan.reason, "yield no data addresses");
}

TEST(the_period_jitters_where_it_can)
{
	AUTO(fake_host) *host = new_neoverse();
	fake_host__add_pmu(host, "arm_spe_0", "format/jitter config:16");
	expect_plan(host, "spe", 2);
	assert_int_equal(host->plan.events.items[0].attr.config, 0x600010003);
}

static struct fake_host *new_unknown_cpu(void)
{
	struct fake_host *host = new_neoverse();
	fake_host__write(host, MIDR_FILE, NEOVERSE_N3);
	host->spe_events = SPE_L1_ACCESS | SPE_L1_MISS;
	return host;
}

TEST(unknown_data_sources_are_used_only_on_request_or_for_levels)
{
	AUTO(fake_host) *host = new_unknown_cpu();
	expect_plan(host, "timer", 1);
	assert_contains(host->plan.reason, "cannot decode this CPU's data sources");
	expect_plan_on_one_cpu(host, "timer", 1);
	host->options.levels_suffice = true;
	expect_plan(host, "spe", 2);
	host->options = (struct sampling_options){ .engine = "spe", .load_latency = -1 };
	expect_plan(host, "spe", 2);
	assert_contains(host->plan.reason, "but c2c cannot decode");
}

TEST(a_cpu_that_reports_snoops_needs_no_table_but_must_prove_it)
{
	skip_without_two_cpus();
	AUTO(fake_host) *host = new_unknown_cpu();
	fake_host__add_pmu(host, "arm_spe_0", "caps/event_filter 0xffff000000f8feae");
	expect_plan_on_one_cpu(host, "spe", 2);
	expect_plan(host, "timer", 1);
	assert_contains(host->plan.reason, "no transfer");
	host->spe_events |= SPE_SNOOPED | SPE_MODIFIED;
	expect_plan(host, "spe", 2);
}

/* With the kernel's default allowance for each CPU, and `ulimit -l` at 8 MiB. */
static void set_cpus(struct fake_host *host, size_t nr_cpus)
{
	AUTO_FREE char *list = xasprintf("0-%zu", nr_cpus - 1);
	fake_host__write(host, "sys/devices/system/cpu/online", list);
	fake_host__write(host, "sys/bus/event_source/devices/arm_spe_0/cpumask", list);
	host->lockable_bytes = (512 * KIB + getpagesize()) * nr_cpus + 8192 * KIB;
}

static void expect_buffers(struct fake_host *host, size_t ring_kib, size_t aux_kib)
{
	expect_plan(host, "spe", 2);
	assert_int_equal(host->plan.buffers.ring_pages * getpagesize(), ring_kib * KIB);
	assert_int_equal(host->plan.buffers.aux_pages * getpagesize(), aux_kib * KIB);
}

TEST(the_buffers_fit_without_cap_ipc_lock_at_any_number_of_cpus)
{
	static const size_t cases[][3] = {
		{ 1, 512, 4096 }, { 2, 512, 2048 },   { 8, 512, 512 },
		{ 63, 256, 256 }, { 4096, 128, 256 },
	};
	AUTO(fake_host) *host = new_neoverse();
	fake_host__write(host, "proc/self/status", "CapEff:\t0000004000000000"); /* CAP_PERFMON */
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		set_cpus(host, cases[i][0]);
		expect_buffers(host, cases[i][1], cases[i][2]);
	}
}

TEST(cap_ipc_lock_lifts_the_limit)
{
	AUTO(fake_host) *host = new_neoverse();
	set_cpus(host, 32);
	expect_buffers(host, 512, 4096);
	set_cpus(host, 1024);
	expect_buffers(host, 512, 512);
}

TEST(a_chosen_size_is_kept_and_the_other_makes_room)
{
	AUTO(fake_host) *host = new_neoverse();
	fake_host__drop_privileges(host);
	set_cpus(host, 16);
	host->options.buffers.ring_pages = 512 * KIB / getpagesize();
	expect_buffers(host, 512, 256);
	host->options.buffers = (struct buffer_sizes){ .aux_pages = 512 * KIB / getpagesize() };
	expect_buffers(host, 256, 512);
}

TEST(the_timer_takes_over_when_no_buffers_fit)
{
	AUTO(fake_host) *host = new_neoverse();
	fake_host__drop_privileges(host);
	host->lockable_bytes = 8192 * KIB;
	expect_plan(host, "timer", 1);
	assert_contains(host->plan.reason, "exceed the locked-memory limit");
	assert_int_equal(host->plan.buffers.ring_pages, 0);
	host->options.engine = "spe";
	assert_fails(fake_host__plan(host), "ulimit -l");
}

RUN_TESTS(cmocka_unit_test(the_period_jitters_where_it_can),
	  cmocka_unit_test(unknown_data_sources_are_used_only_on_request_or_for_levels),
	  cmocka_unit_test(a_cpu_that_reports_snoops_needs_no_table_but_must_prove_it),
	  cmocka_unit_test(the_buffers_fit_without_cap_ipc_lock_at_any_number_of_cpus),
	  cmocka_unit_test(cap_ipc_lock_lifts_the_limit),
	  cmocka_unit_test(a_chosen_size_is_kept_and_the_other_makes_room),
	  cmocka_unit_test(the_timer_takes_over_when_no_buffers_fit),
	  cmocka_unit_test(root_gets_physical_addresses_and_context_switches),
	  cmocka_unit_test(an_ordinary_user_samples_slow_loads),
	  cmocka_unit_test(a_frequency_becomes_a_period_and_times_are_always_on),
	  cmocka_unit_test(the_timer_takes_over_without_packets_or_without_a_file))
