#include "tests/unit/record/engines/expect.h"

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
	assert_int_equal(host->plan.events.items[0].aux_bytes, 4 << 20);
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
	assert_true(host->plan.events.items[0].aux_bytes <= 256 << 10);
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

RUN_TESTS(cmocka_unit_test(root_gets_physical_addresses_and_context_switches),
	  cmocka_unit_test(an_ordinary_user_samples_slow_loads),
	  cmocka_unit_test(a_frequency_becomes_a_period_and_times_are_always_on),
	  cmocka_unit_test(the_timer_takes_over_without_packets_or_without_a_file))
