/* What `auto` makes of an engine's samples. */
#include <sched.h>

#include "common/record/engines/contention.h"
#include "tests/unit/record/engines/expect.h"

TEST(an_engine_that_shows_no_transfer_is_used_only_where_nothing_is_better)
{
	skip_without_two_cpus();
	AUTO_IDSET before = own_cpus__read();
	AUTO(fake_host) *host = new_intel(SKYLAKE_PMU);
	host->data_src = L3_HIT_LOAD;
	expect_plan(host, "timer", 1);
	assert_contains(host->plan.reason, "cannot use Intel PEBS: it reported no transfer");
	AUTO_IDSET after = own_cpus__read();
	assert_int_equal(after.len, before.len);

	host->options.kernel_only = true;
	expect_plan(host, "pebs", 2);
	host->options = (struct sampling_options){ .engine = "pebs", .load_latency = -1 };
	expect_plan(host, "pebs", 2);
	assert_contains(host->plan.reason, "but it reported no transfer");
}

TEST(a_memory_profile_needs_only_levels)
{
	AUTO(fake_host) *host = new_intel(SKYLAKE_PMU);
	host->options.levels_suffice = true;
	host->data_src = L3_HIT_LOAD;
	expect_plan(host, "pebs", 2);
	assert_null(strstr(host->plan.reason, "but"));
	host->data_src = PERF_MEM_S(OP, LOAD) | PERF_MEM_S(LVL, NA);
	expect_plan(host, "timer", 1);
	assert_contains(host->plan.reason, "do not say where the data came from");
}

TEST(on_one_cpu_levels_have_to_do)
{
	AUTO(fake_host) *host = new_intel(SKYLAKE_PMU);
	host->data_src = L3_HIT_LOAD;
	expect_plan_on_one_cpu(host, "pebs", 2);
	host->data_src = 0;
	expect_plan_on_one_cpu(host, "timer", 1);
}

static void expect_rivals(const struct env *env, const char *allowed_list, int32_t cpu,
			  const char *expected)
{
	AUTO_IDSET allowed = { 0 };
	assert_ok(idset__parse(&allowed, allowed_list, ENV_MAX_CPUS));
	AUTO_IDSET rivals = contention__choose_rivals(env, &allowed, cpu);
	AUTO_FREE char *list = idset__format(rivals.items, rivals.len);
	assert_string_equal(list, expected);
}

TEST(rivals_are_on_other_cores_and_far_apart)
{
	CLEANUP(env__exit) struct env env = { 0 };
	for (int32_t cpu = 0; cpu < 16; cpu++)
		vec__push(&env.cpu_places, (struct cpu_place){ .core = cpu % 8 });
	expect_rivals(&env, "0-15", 0, "1,15");
	expect_rivals(&env, "0-15", 7, "0,14");
	expect_rivals(&env, "2-3", 3, "2");
	expect_rivals(&env, "3,11", 3, "");
}

TEST(a_rival_writes_until_the_end)
{
	skip_without_two_cpus();
	AUTO_IDSET allowed = own_cpus__read();
	AUTO_IDSET rival_cpus = { 0 };
	idset__add(&rival_cpus, allowed.items[1]);
	AUTO(contention) *contention = contention__new(allowed.items[0], &rival_cpus);
	assert_true(contention__has_rivals(contention));
	assert_int_equal(sched_getcpu(), allowed.items[0]);
	contention__await_rival(contention);
	contention__load(contention, 1000);
	contention__await_rival(contention);
	require(own_cpus__set(&allowed));
}

RUN_TESTS(cmocka_unit_test(an_engine_that_shows_no_transfer_is_used_only_where_nothing_is_better),
	  cmocka_unit_test(a_memory_profile_needs_only_levels),
	  cmocka_unit_test(on_one_cpu_levels_have_to_do),
	  cmocka_unit_test(rivals_are_on_other_cores_and_far_apart),
	  cmocka_unit_test(a_rival_writes_until_the_end))
