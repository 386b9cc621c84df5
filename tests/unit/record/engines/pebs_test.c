#include "common/base/buffer.h"
#include "tests/unit/record/engines/expect.h"

#define COVE_EVENTS                                                                \
	"type 4;caps/max_precise 3;events/mem-loads event=0xcd,umask=0x1,ldlat=3;" \
	"events/mem-stores event=0xcd,umask=0x2;" INTEL_FORMATS
#define GOLDEN_COVE_PMU COVE_EVENTS ";events/mem-loads-aux event=0x03,umask=0x82"
#define ATOM_EVENTS                                                         \
	"caps/max_precise 3;events/mem-loads event=0xd0,umask=0x5,ldlat=3;" \
	"events/mem-stores event=0xd0,umask=0x6;" INTEL_FORMATS
#define PEBS(code, level) .type = 4, .config = (code), .precise_ip = (level), AT_4000_HZ

/* The last `count` calls, each as config/level, then w for a plain weight and ! if refused. */
static void expect_last_calls(const struct fake_host *host, size_t count, const char *expected)
{
	AUTO_BUFFER text = { 0 };
	require(count <= host->calls.len);
	for (size_t i = host->calls.len - count; i < host->calls.len; i++) {
		const struct open_call *call = &host->calls.items[i];
		buffer__printf(&text, "%s%llx/%d%s%s", text.len ? " " : "",
			       (unsigned long long)call->attr.config, (int)call->attr.precise_ip,
			       call->attr.sample_type & PERF_SAMPLE_WEIGHT ? "w" : "",
			       call->code ? "!" : "");
	}
	assert_string_equal(buffer__text(&text), expected);
}

TEST(skylake_samples_loads_and_stores)
{
	AUTO(fake_host) *host = new_intel(SKYLAKE_PMU);
	expect_plan(host, "pebs", 2);
	expect_event(host, 0, "cpu/mem-loads,ldlat=30/P", PEBS(0x1cd, 3), .config1 = 30,
		     .sample_type = ALL_FIELDS);
	expect_event(host, 1, "cpu/mem-stores/P", PEBS(0x82d0, 3), .sample_type = ALL_FIELDS);
	expect_cpus(host, 0, "");
}

TEST(paranoid_2_leaves_out_the_kernel_and_physical_addresses)
{
	AUTO(fake_host) *host = new_intel(SKYLAKE_PMU);
	fake_host__drop_privileges(host);
	host->options.call_chains = true;
	expect_plan(host, "pebs", 2);
	expect_event(host, 1, "cpu/mem-stores/Pu", PEBS(0x82d0, 3), USER_ONLY,
		     .exclude_callchain_kernel = 1,
		     .sample_type = USER_FIELDS | PERF_SAMPLE_CALLCHAIN);
	assert_contains(host->plan.reason, "physical addresses are left out");

	fake_host__write(host, "proc/sys/kernel/perf_event_paranoid", "1");
	host->options.call_chains = false;
	expect_plan(host, "pebs", 2);
	expect_event(host, 1, "cpu/mem-stores/P", PEBS(0x82d0, 3), .sample_type = ALL_FIELDS);
}

TEST(dwarf_chains_ask_for_the_registers_and_the_stack)
{
	AUTO(fake_host) *host = new_intel(SKYLAKE_PMU);
	host->options.call_chains = true;
	host->options.unwound_bytes = 4096;
	expect_plan(host, "pebs", 2);
	const struct perf_event_attr *attr = &host->plan.events.items[0].attr;
	assert_int_equal(attr->sample_type, ALL_FIELDS | PERF_SAMPLE_CALLCHAIN |
						    PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER);
	assert_int_equal(attr->sample_stack_user, 4096);
	assert_true(attr->sample_regs_user && attr->exclude_callchain_user);
	assert_false(attr->exclude_callchain_kernel);
}

TEST(options_set_the_threshold_period_and_mode)
{
	AUTO(fake_host) *host = new_intel(SKYLAKE_PMU);
	host->options.load_latency = 70;
	host->options.period = 5003;
	host->options.kernel_only = true;
	vec__push(&host->options.events, "ldlat-loads");
	expect_plan(host, "pebs", 1);
	expect_event(host, 0, "cpu/mem-loads,ldlat=70/Pk", .type = 4, .config = 0x1cd,
		     .config1 = 70, .precise_ip = 3, .sample_period = 5003, .exclude_user = 1,
		     .exclude_hv = 1, .sample_type = ALL_FIELDS);

	host->options.load_latency = 70000;
	assert_fails(fake_host__plan(host), "ldlat: 70000 is above the limit of 65535");
}

TEST(the_frequency_keeps_to_the_kernels_limit)
{
	AUTO(fake_host) *host = new_intel(SKYLAKE_PMU);
	fake_host__write(host, "proc/sys/kernel/perf_event_max_sample_rate", "2500");
	expect_plan(host, "pebs", 2);
	assert_int_equal(host->plan.events.items[0].attr.sample_freq, 2500);
	host->options.frequency_hz = 99;
	expect_plan(host, "pebs", 2);
	assert_int_equal(host->plan.events.items[0].attr.sample_freq, 99);
}

static int before_5_12(const struct open_call *call)
{
	return call->attr.sample_type & PERF_SAMPLE_WEIGHT_STRUCT ? EINVAL : 0;
}

TEST(sandy_bridge_on_an_old_kernel_retries_with_a_plain_weight)
{
	AUTO(fake_host) *host = new_intel(COVE_EVENTS ";caps/max_precise 2");
	host->rule = before_5_12;
	expect_plan(host, "pebs", 2);
	expect_event(host, 1, "cpu/mem-stores/P", PEBS(0x2cd, 2),
		     .sample_type = BASIC_FIELDS | PERF_SAMPLE_WEIGHT | PERF_SAMPLE_PHYS_ADDR);
	expect_last_calls(host, 6, "1cd/2! 1cd/1! 1cd/2w 2cd/2! 2cd/1! 2cd/2w");
}

static int nehalem_on_3_10(const struct open_call *call)
{
	if (call->attr.sample_type & (PERF_SAMPLE_WEIGHT_STRUCT | PERF_SAMPLE_PHYS_ADDR))
		return EINVAL;
	return call->attr.precise_ip > 2 ? EOPNOTSUPP : 0;
}

TEST(nehalem_samples_loads_alone)
{
	AUTO(fake_host) *host =
		new_intel("type 4;events/mem-loads event=0x0b,umask=0x10,ldlat=3;" INTEL_FORMATS);
	host->rule = nehalem_on_3_10;
	expect_plan(host, "pebs", 1);
	expect_event(host, 0, "cpu/mem-loads,ldlat=30/P", PEBS(0x100b, 2), .config1 = 30,
		     .sample_type = BASIC_FIELDS | PERF_SAMPLE_WEIGHT);
	host->options.stores = true;
	assert_fails(fake_host__plan(host), "samples only loads");
}

static int golden_cove(const struct open_call *call)
{
	if (call->attr.type == 4 && call->attr.config == 0x1cd) {
		if (call->leader_config != 0x8203)
			return ENODATA;
		return call->attr.precise_ip == 3 ? EINVAL : 0;
	}
	return 0;
}

TEST(sapphire_rapids_leads_loads_and_leaves_counter_0_to_stores)
{
	AUTO(fake_host) *host = new_intel(GOLDEN_COVE_PMU);
	host->rule = golden_cove;
	expect_plan(host, "pebs", 3);
	expect_event(host, 0, "cpu/mem-loads-aux/P", PEBS(0x8203, 2), .sample_type = ALL_FIELDS);
	expect_event(host, 1, "cpu/mem-loads,ldlat=30/P", PEBS(0x1cd, 2), .config1 = 30,
		     .sample_type = ALL_FIELDS);
	expect_event(host, 2, "cpu/mem-stores/P", PEBS(0x2cd, 3), .sample_type = ALL_FIELDS);
	for (size_t i = 0; i < 3; i++)
		assert_int_equal(host->plan.events.items[i].joins_group, i == 1);
	expect_last_calls(host, 6, "8203/2 8203/2 1cd/3! 8203/2 1cd/2 2cd/3");
}

TEST(a_spelled_out_load_event_also_gets_its_leader)
{
	AUTO(fake_host) *host = new_intel(GOLDEN_COVE_PMU);
	host->rule = golden_cove;
	vec__push(&host->options.events, "cpu/event=0xcd,umask=1,ldlat=64,period=997/ppu");
	expect_plan(host, "pebs", 2);
	expect_event(host, 1, "cpu/event=0xcd,umask=1,ldlat=64,period=997/ppu", .type = 4,
		     .config = 0x1cd, .config1 = 64, .precise_ip = 2, .sample_period = 997,
		     USER_ONLY, .sample_type = ALL_FIELDS);
	host->options.events.items[0] = "cpu/mem-loads/ppp";
	assert_fails(fake_host__plan(host), "cpu/mem-loads/ppp: the kernel refused");
}

TEST(granite_rapids_needs_no_leader)
{
	AUTO(fake_host) *host = new_intel(COVE_EVENTS);
	expect_plan(host, "pebs", 2);
	assert_false(host->plan.events.items[0].joins_group);
}

TEST(gracemont_keeps_off_counter_0_unless_level_3_is_spelled_out)
{
	AUTO(fake_host) *host = new_intel("type 4;" ATOM_EVENTS);
	expect_plan(host, "pebs", 2);
	expect_last_calls(host, 2, "5d0/2 6d0/2");
	vec__push(&host->options.events, "cpu/mem-loads/ppp");
	expect_plan(host, "pebs", 1);
	expect_last_calls(host, 1, "5d0/3");
}

TEST(hybrids_open_each_kind_of_core_on_its_own_cpus)
{
	AUTO(fake_host) *host = new_intel(NULL);
	fake_host__write(host, "sys/devices/system/cpu/online", "0-4095");
	fake_host__add_pmu(host, "cpu_atom", "type 10;cpus 2-4097;" ATOM_EVENTS);
	fake_host__add_pmu(host, "cpu_core", "cpus 0-1;" GOLDEN_COVE_PMU);
	fake_host__add_pmu(host, "cpu_lowpower", "type 11;cpus 4098-4099;" ATOM_EVENTS);
	host->rule = golden_cove;
	expect_plan(host, "pebs", 5);
	expect_event(host, 0, "cpu_atom/mem-loads,ldlat=30/P", .type = 10, .config = 0x5d0,
		     .config1 = 30, .precise_ip = 2, AT_4000_HZ, .sample_type = ALL_FIELDS);
	expect_event(host, 1, "cpu_atom/mem-stores/P", .type = 10, .config = 0x6d0, .precise_ip = 2,
		     AT_4000_HZ, .sample_type = ALL_FIELDS);
	expect_event(host, 3, "cpu_core/mem-loads,ldlat=30/P", PEBS(0x1cd, 2), .config1 = 30,
		     .sample_type = ALL_FIELDS);
	expect_cpus(host, 1, "2-4095");
	expect_cpus(host, 2, "0-1");
	vec__for_each(call, &host->calls)
		assert_int_equal(call->cpu >= 2, call->attr.type == 10);
}

RUN_TESTS(cmocka_unit_test(skylake_samples_loads_and_stores),
	  cmocka_unit_test(paranoid_2_leaves_out_the_kernel_and_physical_addresses),
	  cmocka_unit_test(dwarf_chains_ask_for_the_registers_and_the_stack),
	  cmocka_unit_test(options_set_the_threshold_period_and_mode),
	  cmocka_unit_test(the_frequency_keeps_to_the_kernels_limit),
	  cmocka_unit_test(sandy_bridge_on_an_old_kernel_retries_with_a_plain_weight),
	  cmocka_unit_test(nehalem_samples_loads_alone),
	  cmocka_unit_test(sapphire_rapids_leads_loads_and_leaves_counter_0_to_stores),
	  cmocka_unit_test(a_spelled_out_load_event_also_gets_its_leader),
	  cmocka_unit_test(granite_rapids_needs_no_leader),
	  cmocka_unit_test(gracemont_keeps_off_counter_0_unless_level_3_is_spelled_out),
	  cmocka_unit_test(hybrids_open_each_kind_of_core_on_its_own_cpus))
