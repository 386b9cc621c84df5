#include <sched.h>

#include "common/base/buffer.h"
#include "common/base/clock.h"
#include "common/record/engines/pmu.h"
#include "common/record/engines/timer.h"
#include "tests/unit/record/engines/expect.h"

TEST(a_machine_without_a_pmu_opens_only_the_clock)
{
	AUTO(fake_host) *host = new_intel(NULL);
	expect_plan(host, "timer", 1);
	assert_false(host->plan.by_signal);
	assert_int_equal(host->calls.len, 1);
	assert_true(timer__is_clock(&host->calls.items[0].attr));
}

TEST(a_vm_with_counters_but_no_precise_sampling_ends_on_the_timer)
{
	AUTO(fake_host) *host = new_intel(SKYLAKE_PMU ";caps/max_precise 0");
	expect_plan(host, "timer", 1);
	assert_contains(host->plan.reason, "virtual machines");
	host->options.engine = "pebs";
	assert_fails(fake_host__plan(host), "the pebs engine is unavailable: no Intel PMU");
}

static int no_precise_level(const struct open_call *call)
{
	return call->attr.precise_ip ? EOPNOTSUPP : 0;
}

TEST(level_0_is_never_tried)
{
	AUTO(fake_host) *host = new_intel(SKYLAKE_PMU);
	host->rule = no_precise_level;
	expect_plan(host, "timer", 1);
	vec__for_each(call, &host->calls)
		assert_int_equal(call->code != 0, call->attr.type == 4);
}

TEST(events_that_yield_no_address_end_on_the_timer_with_the_affinity_kept)
{
	cpu_set_t before;
	cpu_set_t after;
	sched_getaffinity(0, sizeof(before), &before);
	AUTO(fake_host) *host = new_intel(SKYLAKE_PMU);
	host->barren = true;
	expect_plan(host, "timer", 1);
	assert_contains(host->plan.reason, "yield no data addresses");
	sched_getaffinity(0, sizeof(after), &after);
	assert_true(CPU_EQUAL(&before, &after));
}

static int paranoid(const struct open_call *call UNUSED)
{
	return EACCES;
}

TEST(a_refusal_ends_on_signals_unless_the_target_is_already_running)
{
	AUTO(fake_host) *host = new_intel(SKYLAKE_PMU);
	fake_host__drop_privileges(host);
	fake_host__write(host, "proc/sys/kernel/perf_event_paranoid", "3");
	host->rule = paranoid;
	host->options.tracepoints = true;
	expect_plan(host, "timer", 0);
	assert_true(host->plan.by_signal);
	assert_contains(host->plan.reason, "no attaching, no static programs and no watchpoints");
	assert_contains(host->plan.reason, "sudo sysctl kernel.perf_event_paranoid=2");

	host->options.engine = "timer";
	assert_fails(fake_host__plan(host), "the timer engine is unavailable");

	host->options.engine = NULL;
	host->options.attached = true;
	assert_fails(fake_host__plan(host), "perf_event_paranoid=2");
	host->options.cpu_wide = true;
	assert_fails(fake_host__plan(host), "perf_event_paranoid=0");
}

TEST(signals_on_request_open_nothing)
{
	AUTO(fake_host) *host = new_intel(SKYLAKE_PMU);
	host->options.engine = "signal";
	expect_plan(host, "timer", 0);
	assert_true(host->plan.by_signal);
	assert_int_equal(host->calls.len, 0);
}

TEST(bad_events_are_refused_with_the_reason)
{
	static const char *const cases[][2] = {
		{ "cycles", "'cycles' is not an event" },
		{ "cycles:pp", "-u or -k" },
		{ "ldlat-loads,", "'' is not an event" },
		{ "{cpu/mem-loads/}:P", "without braces" },
		{ "cpu/mem-loads", "not of the form" },
		{ "ibs_op//", "names no PMU" },
		{ "cpu/nothing/", "no event or term 'nothing'" },
		{ "cpu/ldlat=many/", "needs a number" },
		{ "cpu/mem-loads,period=0/", "cannot be 0" },
		{ "cpu/mem-loads/x", "'x' is not a modifier" },
		{ "sched:sched_switch", "sudo mount -t tracefs" },
	};
	AUTO(fake_host) *host = new_intel(SKYLAKE_PMU);
	vec__push(&host->options.events, "");
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		host->options.events.items[0] = cases[i][0];
		assert_fails(fake_host__plan(host), cases[i][1]);
	}
	host->options.events.items[0] = "cpu/mem-loads/";
	host->options.engine = "timer";
	assert_fails(fake_host__plan(host), "not an event of the timer engine");
	host->options.engine = "fast";
	assert_fails(fake_host__plan(host), "'fast' is not an engine");
}

TEST(a_format_may_spread_over_several_ranges)
{
	AUTO(fake_host) *host = new_intel("type 4;format/event config:0-7,32-35");
	fake_host__boot(host);
	AUTO_PMU pmu = { 0 };
	require(pmu__init(&pmu, &host->env.pmus.items[0], &host->env, host->root));
	struct perf_event_attr attr = { 0 };
	assert_ok(pmu__apply(&pmu, "config=0xf0000ffff,event=0x1c2", &attr));
	assert_int_equal(attr.config, 0x10000ffc2);
}

static struct fake_host *new_host_with_tracefs(void)
{
	struct fake_host *host = new_intel(SKYLAKE_PMU);
	fake_host__write(host, "proc/self/mounts", "nodev /t tracefs rw 0 0");
	fake_host__write(host, "t/events/syscalls/sys_enter_futex/id", "520");
	fake_host__write(host, "t/events/syscalls/sys_exit_futex/id", "521");
	fake_host__write(host, "t/events/sched/sched_migrate_task/id", "362");
	fake_host__write(host, "t/events/sched/sched_switch/id", "363");
	fake_host__write(host, "t/events/sched/enable", "0");
	host->options.tracepoints = true;
	return host;
}

TEST(default_tracepoints_are_optional_filtered_and_bounded)
{
	AUTO(fake_host) *host = new_host_with_tracefs();
	expect_plan(host, "pebs", 5);
	const struct planned_event *events = host->plan.events.items;
	assert_int_equal(events[2].attr.config, 520);
	assert_contains(events[2].filter, "op == 128 ");
	assert_contains(events[2].filter, "op == 393 ");
	assert_null(strstr(events[2].filter, "op == 129 "));
	assert_string_equal(events[4].name, "sched:sched_migrate_task");
	for (size_t i = 2; i < 5; i++)
		assert_true(events[i].optional && events[i].max_rate_hz);

	fake_host__drop_privileges(host);
	expect_plan(host, "pebs", 4);
	assert_true(host->plan.events.items[3].attr.exclude_kernel);
}

TEST(named_tracepoints_are_recorded_whole_beside_the_samples)
{
	AUTO(fake_host) *host = new_host_with_tracefs();
	vec__push(&host->options.events, "sched:*,cpu/mem-loads,ldlat=9/,sched:sched_switch");
	expect_plan(host, "pebs", 5);
	const struct planned_event *events = host->plan.events.items;
	assert_string_equal(events[0].name, "cpu/mem-loads,ldlat=9/P");
	assert_string_equal(events[1].name, "sched:sched_migrate_task");
	assert_false(events[1].optional || events[1].max_rate_hz);
	assert_string_equal(events[2].name, "sched:sched_switch");

	fake_host__drop_privileges(host);
	assert_fails(fake_host__plan(host), "perf_event_paranoid=-1");
	host->options.events.items[0] = "kmem";
	assert_fails(fake_host__plan(host), "no tracepoint matches kmem:kmalloc*");
}

/* `expected` has the rate of each clock, and a star for one that runs at every pace. */
static void expect_clocks(struct fake_host *host, const char *expected)
{
	assert_ok(fake_host__plan(host));
	plan__add_clocks(&host->plan, &host->options, &host->env);
	AUTO_BUFFER text = { 0 };
	vec__for_each(event, &host->plan.events)
		if (timer__is_clock(&event->attr))
			buffer__printf(&text, "%d%s ",
				       (int)(NS_PER_SECOND / event->attr.sample_period),
				       event->pace == PACE_ANY ? "*" : "");
	assert_string_equal(buffer__text(&text), expected);
}

TEST(the_timer_has_a_clock_for_each_pace_unless_its_rate_is_given)
{
	AUTO(fake_host) *host = new_intel(NULL);
	expect_clocks(host, "1000 200 10000 ");
	host->options.frequency_hz = 4000;
	expect_clocks(host, "4000* ");
}

TEST(a_hardware_engine_gets_ticks_only_for_probes)
{
	AUTO(fake_host) *host = new_intel(SKYLAKE_PMU);
	host->options.probes = false;
	expect_clocks(host, "");
	host->options.probes = true;
	host->options.frequency_hz = 4000;
	expect_clocks(host, "1000 200 10000 ");
	assert_string_equal(host->plan.engine, "pebs");
}

TEST(very_many_attached_threads_get_one_clock_and_no_default_tracepoints)
{
	AUTO(fake_host) *host = new_host_with_tracefs();
	host->options.probes = true;
	host->options.nr_threads = 100;
	expect_clocks(host, "1000 200 10000 ");
	host->options.nr_threads = 2000;
	expect_plan(host, "pebs", 2);
	expect_clocks(host, "250* ");
	host->options.engine = "timer";
	expect_clocks(host, "250* ");
	assert_int_equal(host->plan.events.len, 1);
}

RUN_TESTS(cmocka_unit_test(very_many_attached_threads_get_one_clock_and_no_default_tracepoints),
	  cmocka_unit_test(the_timer_has_a_clock_for_each_pace_unless_its_rate_is_given),
	  cmocka_unit_test(a_hardware_engine_gets_ticks_only_for_probes),
	  cmocka_unit_test(a_machine_without_a_pmu_opens_only_the_clock),
	  cmocka_unit_test(a_vm_with_counters_but_no_precise_sampling_ends_on_the_timer),
	  cmocka_unit_test(level_0_is_never_tried),
	  cmocka_unit_test(events_that_yield_no_address_end_on_the_timer_with_the_affinity_kept),
	  cmocka_unit_test(a_refusal_ends_on_signals_unless_the_target_is_already_running),
	  cmocka_unit_test(signals_on_request_open_nothing),
	  cmocka_unit_test(bad_events_are_refused_with_the_reason),
	  cmocka_unit_test(a_format_may_spread_over_several_ranges),
	  cmocka_unit_test(default_tracepoints_are_optional_filtered_and_bounded),
	  cmocka_unit_test(named_tracepoints_are_recorded_whole_beside_the_samples))
