#include "tests/unit/record/engines/expect.h"

#define IBS_PMU "type 11;format/cnt_ctl config:19"
#define SWFILT ";format/swfilt config2:0"
#define ZEN5 SWFILT ";format/ldlat config1:0-11;caps/ldlat 1"
#define IBS(fields) \
	.type = 11, .freq = 1, .sample_freq = 10000, .sample_type = (fields) | PERF_SAMPLE_RAW

static int since_6_2(const struct open_call *call)
{
	const struct perf_event_attr *attr = &call->attr;
	bool filters = attr->exclude_kernel || attr->exclude_user || attr->exclude_hv;
	return attr->type == 11 && filters && !attr->config2 ? EINVAL : 0;
}

static int on_6_1(const struct open_call *call)
{
	return call->attr.type == 11 && call->pid != -1 ? EINVAL : since_6_2(call);
}

static struct fake_host *new_amd(int family, int model, const char *pmu)
{
	AUTO_FREE char *cpuinfo = xasprintf(
		"vendor_id: AuthenticAMD\ncpu family: %d\nmodel: %d\nstepping: 1", family, model);
	struct fake_host *host = fake_host__new("x86_64", cpuinfo);
	fake_host__add_pmu(host, "cpu", "type 4;caps/max_precise 0");
	fake_host__add_pmu(host, "ibs_op", pmu);
	host->rule = since_6_2;
	return host;
}

TEST(zen_4_as_root_needs_no_filter)
{
	AUTO(fake_host) *host = new_amd(0x19, 0x11, IBS_PMU SWFILT);
	expect_plan(host, "ibs", 1);
	expect_event(host, 0, "ibs_op//", IBS(ALL_FIELDS));
}

TEST(an_ordinary_user_gets_swfilt)
{
	AUTO(fake_host) *host = new_amd(0x19, 0x61, IBS_PMU SWFILT);
	fake_host__drop_privileges(host);
	expect_plan(host, "ibs", 1);
	expect_event(host, 0, "ibs_op//u", IBS(USER_FIELDS), .config2 = 1, .exclude_kernel = 1);
}

TEST(without_swfilt_an_ordinary_user_gets_the_timer_and_the_remedy)
{
	AUTO(fake_host) *host = new_amd(0x17, 0x31, IBS_PMU);
	fake_host__drop_privileges(host);
	expect_plan(host, "timer", 1);
	assert_contains(host->plan.reason, "perf_event_paranoid=1");
}

TEST(linux_6_1_samples_only_whole_cpus)
{
	AUTO(fake_host) *host = new_amd(0x19, 0x11, IBS_PMU);
	host->rule = on_6_1;
	host->options.engine = "ibs";
	assert_fails(fake_host__plan(host), "try -a");
	host->options.cpu_wide = true;
	expect_plan(host, "ibs", 1);
}

TEST(before_6_1_samples_have_no_address)
{
	AUTO(fake_host) *host = new_amd(0x17, 0x31, IBS_PMU);
	host->barren = true;
	expect_plan(host, "timer", 1);
	assert_contains(host->plan.reason, "yield no data addresses");
}

/* Before Zen 4, one code stands for the L3 and for the other cores of the complex. */
#define LOCAL_CACHE_LOAD UINT64_C(0x81600008842)

TEST(zen_2_is_chosen_for_its_hitm)
{
	AUTO(fake_host) *host = new_amd(0x17, 0x31, IBS_PMU);
	host->data_src = LOCAL_CACHE_LOAD | PERF_MEM_S(SNOOP, HITM);
	expect_plan(host, "ibs", 1);
	assert_null(strstr(host->plan.reason, "but"));
}

TEST(zen_3_is_judged_by_its_samples)
{
	skip_without_two_cpus();
	AUTO(fake_host) *host = new_amd(0x19, 0x21, IBS_PMU);
	host->data_src = LOCAL_CACHE_LOAD;
	expect_plan(host, "timer", 1);
	assert_contains(host->plan.reason, "no transfer");
}

TEST(a_threshold_needs_zen_5_and_its_range)
{
	AUTO(fake_host) *zen4 = new_amd(0x19, 0x11, IBS_PMU SWFILT);
	zen4->options.load_latency = 128;
	assert_fails(fake_host__plan(zen4), "from Zen 5 on");

	AUTO(fake_host) *host = new_amd(0x1a, 0x02, IBS_PMU ZEN5);
	expect_plan(host, "ibs", 1);
	expect_event(host, 0, "ibs_op//", IBS(ALL_FIELDS));
	host->options.load_latency = 30;
	assert_fails(fake_host__plan(host), "from 128 to 2048");
	host->options.load_latency = 256;
	expect_plan(host, "ibs", 1);
	expect_event(host, 0, "ibs_op/ldlat=256/", IBS(ALL_FIELDS), .config1 = 256);
}

TEST(a_period_becomes_one_that_the_hardware_has)
{
	AUTO(fake_host) *host = new_amd(0x19, 0x11, IBS_PMU);
	vec__push(&host->options.events, "ibs_op/cnt_ctl/");
	host->options.period = 100003;
	expect_plan(host, "ibs", 1);
	expect_event(host, 0, "ibs_op/cnt_ctl/", .type = 11, .config = 1 << 19,
		     .sample_period = 100000, .sample_type = ALL_FIELDS | PERF_SAMPLE_RAW);
	host->options.period = 1;
	expect_plan(host, "ibs", 1);
	assert_int_equal(host->plan.events.items[0].attr.sample_period, 0x90);
}

RUN_TESTS(cmocka_unit_test(zen_4_as_root_needs_no_filter),
	  cmocka_unit_test(an_ordinary_user_gets_swfilt),
	  cmocka_unit_test(without_swfilt_an_ordinary_user_gets_the_timer_and_the_remedy),
	  cmocka_unit_test(linux_6_1_samples_only_whole_cpus),
	  cmocka_unit_test(before_6_1_samples_have_no_address),
	  cmocka_unit_test(zen_2_is_chosen_for_its_hitm),
	  cmocka_unit_test(zen_3_is_judged_by_its_samples),
	  cmocka_unit_test(a_threshold_needs_zen_5_and_its_range),
	  cmocka_unit_test(a_period_becomes_one_that_the_hardware_has))
