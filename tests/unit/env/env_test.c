#include <sched.h>

#include "tests/support/fake_host.h"
#include "tests/support/unit.h"

#define AUTO_ENV CLEANUP(env__exit) struct env

static struct error *add_node(struct env *env, int32_t id, const char *cpus)
{
	struct numa_node node = { .id = id };
	assert_ok(idset__parse(&node.cpus, cpus, INT32_MAX));
	return env__add_node(env, &node);
}

TEST(nodes_may_be_sparse_and_without_cpus)
{
	AUTO_ENV env = { 0 };
	assert_ok(add_node(&env, 8, "1,4"));
	assert_ok(add_node(&env, 255, ""));
	assert_int_equal(env__node_of_cpu(&env, 4), 8);
	assert_int_equal(env__node_of_cpu(&env, 2), NODE_UNKNOWN);
	assert_int_equal(env__node_of_cpu(&env, 5), NODE_UNKNOWN);
	assert_int_equal(env__node_of_cpu(&env, -1), NODE_UNKNOWN);
	assert_fails(add_node(&env, 8, "0"), "twice");
	assert_fails(add_node(&env, ENV_MAX_NODES, "0"), "limit");
	assert_fails(add_node(&env, 1, "99999"), "limit");
}

TEST(sizes_follow_the_recorded_architecture)
{
	AUTO_ENV env = { 0 };
	assert_int_equal(env__line_size(&env), 64);
	env__set_arch(&env, "ppc64le");
	assert_int_equal(env__line_size(&env), 128);
	env.line_size = 256;
	assert_int_equal(env__line_size(&env), 256);
}

TEST(offline_cpus_keep_their_numbers)
{
	AUTO(fake_host) *host = fake_host__new(
		"x86_64", "vendor_id\t: GenuineIntel\ncpu family\t: 6\nmodel name\t: Fast\n"
			  "model\t\t: 85\nstepping\t: 4");
	fake_host__write(host, "sys/devices/system/cpu/online", "1,3");
	fake_host__write(host, "sys/devices/system/cpu/present", "0-4");
	fake_host__write(host, "sys/devices/system/cpu/cpu1/topology/core_siblings_list", "1,3");
	fake_host__write(host, "sys/devices/system/cpu/cpu3/topology/core_siblings_list", "1,3");
	fake_host__write(host, "sys/devices/system/cpu/cpu3/topology/core_id", "7");
	fake_host__write(host, "sys/devices/system/cpu/cpu1/cache/index0/coherency_line_size",
			 "128");
	fake_host__boot(host);
	const struct env *env = &host->env;
	assert_int_equal(env->nr_cpus_online, 2);
	assert_int_equal(env->nr_cpus_available, 5);
	assert_int_equal(env->cpu_places.items[2].core, -1);
	assert_int_equal(env->cpu_places.items[3].core, 7);
	assert_int_equal(env->package_cpus.len, 1);
	assert_int_equal(env->line_size, 128);
	assert_string_equal(env->cpuid, "GenuineIntel,6,85,4");
	assert_string_equal(env->cpu_description, "Fast");
}

TEST(memory_blocks_give_a_physical_address_its_node)
{
	AUTO(fake_host) *host = fake_host__new("aarch64", "");
	fake_host__write(host, "sys/devices/system/memory/block_size_bytes", "1000");
	fake_host__write(host, "sys/devices/system/node/node0/memory9", "");
	fake_host__write(host, "sys/devices/system/node/node0/memory10", "");
	fake_host__write(host, "sys/devices/system/node/node0/memory_failure", "");
	fake_host__write(host, "sys/devices/system/node/node16/memory2", "");
	fake_host__boot(host);
	assert_int_equal(host->env.memory.len, 2);
	assert_int_equal(env__node_of_paddr(&host->env, 0x1fff), NODE_UNKNOWN);
	assert_int_equal(env__node_of_paddr(&host->env, 0x2000), 16);
	assert_int_equal(env__node_of_paddr(&host->env, 0x3000), NODE_UNKNOWN);
	assert_int_equal(env__node_of_paddr(&host->env, 0xafff), 0);
}

TEST(every_online_cpu_of_this_system_has_a_node)
{
	AUTO_ENV env = { 0 };
	assert_ok(env__read_system(&env));
	assert_true(idset__contains(&env.online_cpus, sched_getcpu()));
	vec__for_each(cpu, &env.online_cpus)
		assert_int_not_equal(env__node_of_cpu(&env, *cpu), NODE_UNKNOWN);
	assert_int_equal(env.page_size, getpagesize());
}

RUN_TESTS(cmocka_unit_test(nodes_may_be_sparse_and_without_cpus),
	  cmocka_unit_test(sizes_follow_the_recorded_architecture),
	  cmocka_unit_test(offline_cpus_keep_their_numbers),
	  cmocka_unit_test(memory_blocks_give_a_physical_address_its_node),
	  cmocka_unit_test(every_online_cpu_of_this_system_has_a_node))
