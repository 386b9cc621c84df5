#include "tests/unit/record/engines/expect.h"

static struct fake_host *new_power(const char *pmu)
{
	struct fake_host *host = fake_host__new("ppc64le", "revision\t: 2.2 (pvr 004e 1202)");
	fake_host__add_pmu(host, "cpu", pmu);
	return host;
}

TEST(power9_needs_no_precise_level)
{
	AUTO(fake_host) *host = new_power("type 4;format/event config:0-51;"
					  "events/mem-loads event=0x34340401e0;"
					  "events/mem-stores event=0x343c0401e0");
	expect_plan(host, "power", 2);
	assert_string_equal(host->env.cpuid, "78,4610");
	expect_event(host, 0, "cpu/mem-loads/", .type = 4, .config = 0x34340401e0, AT_4000_HZ,
		     .sample_type = ALL_FIELDS);
	expect_event(host, 1, "cpu/mem-stores/", .type = 4, .config = 0x343c0401e0, AT_4000_HZ,
		     .sample_type = ALL_FIELDS);
	host->options.load_latency = 30;
	assert_fails(fake_host__plan(host), "leave out -l");
}

TEST(power10_samples_stores_on_request)
{
	AUTO(fake_host) *host = new_power("type 4;format/event config:0-59;"
					  "events/mem-loads event=0x35340401e0;"
					  "events/mem-stores event=0x353c0401e0");
	host->options.stores = true;
	host->options.user_only = true;
	expect_plan(host, "power", 1);
	expect_event(host, 0, "cpu/mem-stores/u", .type = 4, .config = 0x353c0401e0, AT_4000_HZ,
		     USER_ONLY, .sample_type = ALL_FIELDS);
}

TEST(without_a_timer_engine_addresses_are_enough)
{
	AUTO(fake_host) *host = new_power("type 4;format/event config:0-51;"
					  "events/mem-loads event=0x34340401e0;"
					  "events/mem-stores event=0x343c0401e0");
	host->data_src = 0;
	expect_plan(host, "power", 2);
	assert_contains(host->plan.reason, "but its samples do not say");
}

TEST(power8_has_neither_the_events_nor_a_timer_engine)
{
	AUTO(fake_host) *host =
		new_power("type 4;format/event config:0-49;events/mem_access event=0x10401e0");
	assert_fails(fake_host__plan(host), "POWER9 or later");
}

RUN_TESTS(cmocka_unit_test(power9_needs_no_precise_level),
	  cmocka_unit_test(power10_samples_stores_on_request),
	  cmocka_unit_test(without_a_timer_engine_addresses_are_enough),
	  cmocka_unit_test(power8_has_neither_the_events_nor_a_timer_engine))
